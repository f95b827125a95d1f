#pragma once

#include <forgery/eval/metrics.hpp>
#include <optional>
#include <string>
#include <vector>

namespace forgery {

enum class Stroke { line, dashed, dots, line_and_dots };

struct Series {
  std::string name;               ///< For the legend; may be empty.
  std::vector<PlotPoint> points;  ///< One that is not finite leaves a gap.
  Stroke stroke = Stroke::line;
};

struct Axis {
  std::string title;
  std::optional<double> low;  ///< The data decides an end that is not given.
  std::optional<double> high;
  bool numbered = true;
};

struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
};

/// A <figure> with an inline SVG and its legend, for a page begun with html::page_start(). All text is escaped.
std::string chart_html(const Chart& chart);

/// The charts side by side, as many as fit.
std::string chart_grid_html(const std::vector<Chart>& charts);

}  // namespace forgery
