#include <forgery/report/chart.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <forgery/report/html.hpp>
#include <sstream>

namespace forgery {
namespace {

// The plot's frame, inside a view of 400 by 300.
constexpr double plot_left = 58;
constexpr double plot_right = 384;
constexpr double plot_top = 10;
constexpr double plot_bottom = 256;

/// These stay apart on light and dark pages, and the first few for colour-blind readers too.
std::string_view series_colour(std::size_t index) {
  constexpr std::array colours{"#2f7fd1", "#e0701a", "#14a07a", "#c760a5", "#8b8f96",
                               "#c4a000", "#7d5fe0", "#d63c4a", "#3fb8d9", "#96683c"};
  return colours[index % colours.size()];
}

bool is_drawable(const PlotPoint& point) { return std::isfinite(point.x) && std::isfinite(point.y); }

/// Turns values into places along one side of the plot.
struct AxisScale {
  double low;
  double high;
  double step;  ///< Between ticks: 1, 2 or 5 times a power of ten.
  double start;
  double end;

  double place(double value) const {
    return std::round(10 * std::lerp(start, end, std::clamp((value - low) / (high - low), 0.0, 1.0))) / 10;
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    const double first = std::ceil(low / step - 1e-9);
    for (int i = 0; i < 12 && (first + i) * step <= high + 1e-9 * step; ++i) values.push_back((first + i) * step + 0.0);
    return values;
  }
};

AxisScale scale_of(const Chart& chart, const Axis& axis, double PlotPoint::*coordinate, double start, double end) {
  std::vector<double> values;
  for (const Series& series : chart.series) {
    for (const PlotPoint& point : series.points) {
      if (is_drawable(point)) values.push_back(point.*coordinate);
    }
  }
  if (values.empty()) values = {0, 1};
  double low = axis.low.value_or(std::ranges::min(values));
  double high = axis.high.value_or(std::ranges::max(values));
  if (high <= low) high = low + (low == 0 ? 1 : std::abs(low) / 2);
  const double power = std::pow(10, std::floor(std::log10((high - low) / 5)));
  const double multiple = (high - low) / 5 / power;
  const double step = power * (multiple < 1.5 ? 1 : multiple < 3.5 ? 2 : multiple < 7.5 ? 5 : 10);
  if (!axis.low) low = std::floor(low / step) * step;
  if (!axis.high) high = std::ceil(high / step) * step;
  return {low, high, step, start, end};
}

void draw_axes(std::ostream& svg, const Chart& chart, const AxisScale& x, const AxisScale& y) {
  std::ostringstream grid;
  grid.imbue(svg.getloc());
  grid << 'M' << plot_left << ' ' << plot_top << 'H' << plot_right << 'V' << plot_bottom << 'H' << plot_left << 'Z';
  svg << "<g fill='var(--muted)' font-size='13' text-anchor='middle'>";
  for (const double tick : chart.x.numbered ? x.ticks() : std::vector<double>()) {
    grid << 'M' << x.place(tick) << ' ' << plot_top << 'V' << plot_bottom;
    svg << "<text x='" << x.place(tick) << "' y='" << plot_bottom + 17 << "'>" << tick << "</text>";
  }
  for (const double tick : chart.y.numbered ? y.ticks() : std::vector<double>()) {
    grid << 'M' << plot_left << ' ' << y.place(tick) << 'H' << plot_right;
    svg << "<text text-anchor='end' x='" << plot_left - 5 << "' y='" << y.place(tick) + 4 << "'>" << tick << "</text>";
  }
  svg << "<text x='" << (plot_left + plot_right) / 2 << "' y='294'>" << html::escape(chart.x.title) << "</text>"
      << "<text transform='rotate(-90)' x='" << -(plot_top + plot_bottom) / 2 << "' y='12'>"
      << html::escape(chart.y.title) << "</text></g><path fill='none' stroke='var(--line)' d='" << grid.str() << "'/>";
}

void draw_series(std::ostream& svg, const Series& series, std::string_view colour, const AxisScale& x,
                 const AxisScale& y) {
  for (const bool dots : {false, true}) {
    const bool wanted =
        dots ? series.stroke == Stroke::dots || series.stroke == Stroke::line_and_dots || series.points.size() == 1
             : series.stroke != Stroke::dots;
    if (!wanted) continue;
    svg << "<path fill='none' stroke-linecap='round' stroke-linejoin='round' stroke='" << colour << "' stroke-width='"
        << (dots ? 6 : 2) << (series.stroke == Stroke::dashed ? "' stroke-dasharray='3 6" : "")
        << (series.stroke == Stroke::dots ? "' opacity='0.8" : "") << "' d='";
    PlotPoint last{};
    bool joined = false;
    for (const PlotPoint& point : series.points) {
      if (!is_drawable(point)) {
        joined = false;
        continue;
      }
      const PlotPoint at{x.place(point.x), y.place(point.y)};
      if (joined && std::hypot(at.x - last.x, at.y - last.y) < 0.5) continue;
      svg << (joined && !dots ? 'L' : 'M') << at.x << ' ' << at.y << (dots ? "h0" : "");
      last = at, joined = true;
    }
    svg << "'/>";
  }
}

}  // namespace

std::string chart_html(const Chart& chart) {
  const AxisScale x = scale_of(chart, chart.x, &PlotPoint::x, plot_left, plot_right);
  const AxisScale y = scale_of(chart, chart.y, &PlotPoint::y, plot_bottom, plot_top);
  const std::string title = html::escape(chart.title);
  std::ostringstream figure;
  figure.imbue(std::locale::classic());
  figure << "<figure style='max-width:34rem'><b>" << title << "</b><svg viewBox='0 0 400 300' role='img' aria-label='"
         << title << "' style='display:block'>";
  draw_axes(figure, chart, x, y);
  for (std::size_t i = 0; i < chart.series.size(); ++i) draw_series(figure, chart.series[i], series_colour(i), x, y);
  figure << "</svg><figcaption style='display:flex;flex-wrap:wrap;gap:0 1em;overflow-wrap:anywhere'>";
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    if (chart.series[i].name.empty()) continue;
    figure << "<span><span style='color:" << series_colour(i) << "'>&#9679;</span> "
           << html::escape(chart.series[i].name) << "</span>";
  }
  figure << "</figcaption></figure>\n";
  return figure.str();
}

std::string chart_grid_html(const std::vector<Chart>& charts) {
  std::string grid =
      "<div style='display:grid;gap:1.5rem;grid-template-columns:repeat(auto-fit,minmax(min(15rem,100%),1fr))'>\n";
  for (const Chart& chart : charts) grid += chart_html(chart);
  return grid + "</div>\n";
}

}  // namespace forgery
