#include <cmath>
#include <forgery/report/chart.hpp>
#include <forgery/report/html.hpp>

#include "report/evaluation_tables.hpp"

namespace forgery {
namespace {

constexpr std::string_view evaluation_style = R"css(
.tables { display: flex; flex-wrap: wrap; gap: 1.5rem 2rem; }
.tables > div { flex: auto; min-width: min(32rem, 100%); overflow-x: auto; }
td.number { white-space: nowrap; }
p, li { overflow-wrap: anywhere; }
)css";

std::string tables_html(const std::vector<detail::TextTable>& tables) {
  std::string markup = "<div class='tables'>\n";
  for (const detail::TextTable& table : tables) {
    markup += "<div><table>\n";
    for (const auto& row : table) {
      const std::string_view tag = &row == table.data() ? "th" : "td";
      markup += "<tr>";
      for (const std::string& cell : row) {
        markup.append("<").append(tag).append(&cell == row.data() ? ">" : " class='number'>");
        markup.append(html::escape(cell)).append("</").append(tag).append(">");
      }
      markup += "</tr>\n";
    }
    markup += "</table></div>\n";
  }
  return markup + "</div>\n";
}

std::string list_html(const std::vector<std::string>& lines) {
  std::string markup = "<ul>\n";
  for (const std::string& line : lines) markup.append("<li>").append(html::escape(line)).append("</li>\n");
  return markup + "</ul>\n";
}

std::string section_html(const std::string& heading, const std::string& content) {
  return "<section class='card'><h2>" + heading + "</h2>\n" + content + "</section>\n";
}

Axis unit_axis(std::string title) { return {.title = std::move(title), .low = 0, .high = 1}; }

/// Without both classes, neither curve says anything.
void add_curve_charts(std::vector<Chart>& charts, const std::string& cases, const Curves& curves, double auc) {
  if (curves.roc.empty()) return;
  const Series diagonal{"Chance", {{0, 0}, {1, 1}}, Stroke::dashed};
  charts.push_back({cases + ": ROC",
                    unit_axis("False positive rate"),
                    unit_axis("True positive rate"),
                    {{"AUC " + detail::figure_text(auc), curves.roc}, diagonal}});
  const double forged_share = curves.precision_recall.back().y;
  const Series level{"Chance", {{0, forged_share}, {1, forged_share}}, Stroke::dashed};
  charts.push_back({cases + ": precision and recall",
                    unit_axis("Recall"),
                    unit_axis("Precision"),
                    {{"Precision", curves.precision_recall}, level}});
}

std::string curves_section(const Evaluation& evaluation) {
  std::vector<Chart> charts;
  add_curve_charts(charts, "Pixels", evaluation.pixel_curves, evaluation.figures.pooled_pixel_auc);
  add_curve_charts(charts, "Images", evaluation.image_curves, evaluation.figures.image_auc);
  return charts.empty() ? "" : section_html("Curves", chart_grid_html(charts));
}

std::string levels_section(const std::vector<LevelFigures>& levels) {
  if (levels.empty()) return "";
  std::vector<detail::TextTable> tables{detail::level_table(levels)};
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (levels[i].images > 0) tables.push_back(detail::confusion_table(levels[i], i + 1));
  }
  return section_html("Kinds of forgery", tables_html(tables));
}

Series sweep_series(const Sweep& sweep, std::string name, double Figures::*figure) {
  Series series{.name = std::move(name), .stroke = Stroke::line_and_dots};
  for (const Sweep::Step& step : sweep.steps) series.points.push_back({step.amount, step.figures.*figure});
  return series;
}

std::string robustness_section(const Evaluation& evaluation) {
  std::vector<Chart> charts;
  std::vector<detail::TextTable> tables;
  for (const Sweep& sweep : evaluation.sweeps) {
    Chart chart{.title = sweep.amount_name, .x = {sweep.amount_name}, .y = unit_axis("")};
    const auto add = [&](const char* name, double Figures::*figure) {
      if (!std::isnan(evaluation.figures.*figure)) chart.series.push_back(sweep_series(sweep, name, figure));
    };
    add("Pixel F1", &Figures::pixel_f1);
    add("Pixel AUC", &Figures::pixel_auc);
    add("Image AUC", &Figures::image_auc);
    add("False alarms", &Figures::false_alarm_rate);
    add("F1 of marking every pixel", &Figures::floor_pixel_f1);
    charts.push_back(std::move(chart));
    tables.push_back(detail::sweep_table(sweep, evaluation.figures));
  }
  return charts.empty() ? "" : section_html("Robustness", chart_grid_html(charts) + "<br>" + tables_html(tables));
}

std::string embedding_section(const Evaluation& evaluation) {
  Chart chart{.x = {.numbered = false}, .y = {.numbered = false}};
  std::size_t images = 0;
  for (const auto& [label, points] : evaluation.embedding) {
    chart.series.push_back({label, points, Stroke::dots});
    images += points.size();
  }
  if (images < 2) return "";
  chart.title = "t-SNE of " + std::to_string(images) + " images, by true label";
  return section_html("Features",
                      "<p class='muted'>Neighbours look alike to the network. The sizes of clusters and "
                      "the gaps between them mean nothing.</p>\n" +
                          chart_html(chart));
}

std::string problems_section(const std::string& heading, const std::vector<Problem>& problems) {
  std::vector<std::string> lines;
  lines.reserve(problems.size());
  for (const Problem& problem : problems) lines.push_back(problem.place + ": " + problem.cause);
  return lines.empty() ? "" : section_html(heading, list_html(lines));
}

}  // namespace

std::string evaluation_html(const Evaluation& evaluation, const EvaluationSubject& subject) {
  std::vector<std::string> protocol = evaluation.protocol;
  if (!subject.sha256.empty()) protocol.push_back("The model's SHA-256 is " + subject.sha256 + '.');
  std::string page = html::page_start("Evaluation report", evaluation_style);
  page.append("<p>").append(html::escape(detail::evaluation_summary(evaluation, subject))).append("</p>\n");
  page += section_html("Figures", tables_html(detail::figure_tables(evaluation)));
  page += section_html("Protocol", list_html(protocol));
  page += curves_section(evaluation);
  page += levels_section(evaluation.levels);
  page += robustness_section(evaluation);
  page += embedding_section(evaluation);
  page += problems_section("Skipped", subject.skipped);
  page += problems_section("Failed", evaluation.failed);
  return page.append(html::page_end);
}

}  // namespace forgery
