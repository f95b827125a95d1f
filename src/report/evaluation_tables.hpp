#pragma once

#include <forgery/report/evaluation_report.hpp>

// What the terminal and the page both show.

namespace forgery::detail {

/// The first row is the header, and the first column names the rows. The text is not escaped.
using TextTable = std::vector<std::vector<std::string>>;

/// Three decimals, or "n/a".
std::string figure_text(double value);

std::string evaluation_summary(const Evaluation& evaluation, const EvaluationSubject& subject);
std::vector<TextTable> figure_tables(const Evaluation& evaluation);
TextTable level_table(const std::vector<LevelFigures>& levels);
TextTable confusion_table(const LevelFigures& level, std::size_t number);
TextTable sweep_table(const Sweep& sweep, const Figures& untouched);

}  // namespace forgery::detail
