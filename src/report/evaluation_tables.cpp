#include "report/evaluation_tables.hpp"

#include <charconv>
#include <cmath>
#include <forgery/core/text.hpp>

namespace forgery {
namespace detail {
namespace {

template <class... Format>
std::string number_text(double value, Format... format) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, format...).ptr};
}

}  // namespace

std::string figure_text(double value) {
  return std::isnan(value) ? "n/a" : number_text(value, std::chars_format::fixed, 3);
}

std::string evaluation_summary(const Evaluation& evaluation, const EvaluationSubject& subject) {
  std::string summary = subject.predictor + " on " + subject.dataset + " (" + subject.layout +
                        "): " + std::to_string(evaluation.counts.forged) + " forged and " +
                        std::to_string(evaluation.counts.authentic) + " authentic images";
  if (!subject.skipped.empty()) summary += ", " + std::to_string(subject.skipped.size()) + " skipped";
  if (!evaluation.failed.empty()) summary += ", " + std::to_string(evaluation.failed.size()) + " failed";
  return summary;
}

std::vector<TextTable> figure_tables(const Evaluation& evaluation) {
  std::vector<TextTable> tables;
  for (const FigureName& name : figure_names) {
    if (!name.group.empty()) tables.emplace_back().push_back({std::string(name.group), "Value", "95% interval"});
    const double low = evaluation.intervals.low.*name.member;
    const double high = evaluation.intervals.high.*name.member;
    tables.back().push_back({std::string(name.title), figure_text(evaluation.figures.*name.member),
                             std::isnan(low) ? "" : figure_text(low) + " to " + figure_text(high)});
  }
  return tables;
}

TextTable level_table(const std::vector<LevelFigures>& levels) {
  TextTable table(1, {"Label level", "Accuracy", "Macro F1", "Images", "Class unknown"});
  for (const LevelFigures& level : levels) {
    table.push_back({std::to_string(table.size()), figure_text(level.accuracy), figure_text(level.f1),
                     std::to_string(level.images), std::to_string(level.unknown)});
  }
  return table;
}

TextTable confusion_table(const LevelFigures& level, std::size_t number) {
  TextTable table(1, {"Level " + std::to_string(number) + ": truth, predicted as"});
  for (std::size_t truth = 0; truth < level.classes.size(); ++truth) {
    const std::string tag = '#' + std::to_string(truth + 1);
    table.front().push_back(tag);
    table.push_back({tag + ' ' + level.classes[truth]});
    for (const std::int64_t images : level.confusion[truth]) table.back().push_back(std::to_string(images));
    table.back().push_back(figure_text(level.class_f1[truth]));
  }
  table.front().emplace_back("F1");
  return table;
}

TextTable sweep_table(const Sweep& sweep, const Figures& untouched) {
  TextTable table(1, {sweep.amount_name, "Pixel F1", "Pixel AUC", "Image AUC", "Caught", "False alarms"});
  const auto add_row = [&table](const std::string& name, const Figures& figures) {
    table.push_back({name, figure_text(figures.pixel_f1), figure_text(figures.pixel_auc),
                     figure_text(figures.image_auc), figure_text(figures.catch_rate),
                     figure_text(figures.false_alarm_rate)});
  };
  add_row("untouched", untouched);
  for (const Sweep::Step& step : sweep.steps) add_row(number_text(step.amount), step.figures);
  return table;
}

}  // namespace detail

namespace {

std::string aligned_text(const detail::TextTable& table) {
  constexpr std::size_t name_width = 40;
  std::vector<std::size_t> widths(table.front().size());
  widths.front() = name_width;
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], visible_text(row[i]).size());
  }
  std::string text;
  for (const auto& row : table) {
    const std::string name = (&row == table.data() ? "" : "  ") + visible_text(row.front());
    text += name + std::string(widths.front() + 2 - name.size(), ' ');
    for (std::size_t i = 1; i < row.size(); ++i) {
      if (!row[i].empty()) text.append(widths[i] + 2 - row[i].size(), ' ').append(row[i]);
    }
    text += '\n';
  }
  return text + '\n';
}

}  // namespace

std::string evaluation_text(const Evaluation& evaluation, const EvaluationSubject& subject) {
  std::string text = visible_text(detail::evaluation_summary(evaluation, subject)) + "\n\n";
  for (const detail::TextTable& table : detail::figure_tables(evaluation)) text += aligned_text(table);
  if (!evaluation.levels.empty()) text += aligned_text(detail::level_table(evaluation.levels));
  for (std::size_t i = 0; i < evaluation.levels.size(); ++i) {
    if (evaluation.levels[i].images > 0) text += aligned_text(detail::confusion_table(evaluation.levels[i], i + 1));
  }
  for (const Sweep& sweep : evaluation.sweeps) text += aligned_text(detail::sweep_table(sweep, evaluation.figures));
  for (const std::string& line : evaluation.protocol) text += visible_text(line) + '\n';
  return text;
}

}  // namespace forgery
