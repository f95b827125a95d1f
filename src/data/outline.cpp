#include <algorithm>
#include <array>
#include <forgery/data/outline.hpp>

namespace forgery::synthesis {
namespace {

/// Keeps the side of a line on which `depth` is positive.
template <class Depth>
Outline cut_along(const Outline& outline, Depth depth) {
  Outline kept;
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const Point from = outline[i];
    const Point to = outline[i + 1 == outline.size() ? 0 : i + 1];
    if (depth(from) >= 0) kept.push_back(from);
    if ((depth(from) >= 0) != (depth(to) >= 0)) {
      kept.push_back(from + (to - from) * (depth(from) / (depth(from) - depth(to))));
    }
  }
  return kept;
}

/// Walks between the pixels with the marked ones on its right, from the left side of marked pixel (x, y).
Outline follow_edge(const GreyImage& mask, int start_x, int start_y) {
  // By heading: right, down, left, up. The pixel ahead on the right is the next heading's pixel ahead on the left.
  constexpr std::array<int, 4> step_x = {1, 0, -1, 0}, step_y = {0, 1, 0, -1};
  constexpr std::array<int, 4> left_x = {0, 0, -1, -1}, left_y = {-1, 0, 0, -1};
  int x = start_x, y = start_y + 1, heading = 3;
  const auto marked = [&](int side) {
    const int column = x + left_x[side & 3], row = y + left_y[side & 3];
    return column >= 0 && row >= 0 && column < mask.width() && row < mask.height() && mask.at(column, row) != 0;
  };
  Outline outline;
  do {
    outline.push_back({x + step_x[heading] / 2.0, y + step_y[heading] / 2.0});
    x += step_x[heading];
    y += step_y[heading];
    heading = (marked(heading) ? heading + 3 : marked(heading + 1) ? heading : heading + 1) & 3;
  } while (x != start_x || y != start_y + 1 || heading != 3);
  return outline;
}

}  // namespace

Box Box::within(const Box& other) const {
  const int x = std::max(left, other.left), y = std::max(top, other.top);
  return {x, y, std::max(std::min(right(), other.right()) - x, 0), std::max(std::min(bottom(), other.bottom()) - y, 0)};
}

double area_of(const Outline& outline) {
  if (outline.empty()) return 0;
  double twice = 0;
  Point from = outline.back();
  for (const Point to : outline) {
    twice += from.x * to.y - to.x * from.y;
    from = to;
  }
  return std::abs(twice) / 2;
}

Box bounds_of(const Outline& outline) {
  if (outline.empty()) return {};
  const auto [leftmost, rightmost] = std::ranges::minmax(outline, {}, &Point::x);
  const auto [highest, lowest] = std::ranges::minmax(outline, {}, &Point::y);
  const int left = std::floor(leftmost.x), top = std::floor(highest.y);
  return {left, top, static_cast<int>(std::ceil(rightmost.x)) - left, static_cast<int>(std::ceil(lowest.y)) - top};
}

Outline moved(Outline outline, Point offset) {
  for (Point& point : outline) point = point + offset;
  return outline;
}

Outline scaled(Outline outline, double factor) {
  for (Point& point : outline) point = point * factor;
  return outline;
}

Outline clipped(Outline outline, const Box& box) {
  outline = cut_along(outline, [&](Point point) { return point.x - box.left; });
  outline = cut_along(outline, [&](Point point) { return box.right() - point.x; });
  outline = cut_along(outline, [&](Point point) { return point.y - box.top; });
  return cut_along(outline, [&](Point point) { return box.bottom() - point.y; });
}

Outline grown(const Outline& outline, double distance) {
  const std::size_t count = outline.size();
  const std::size_t reach = count > 100 ? 3 : 1;  // a traced outline's next corners show only the pixels' steps
  Outline result = outline;
  for (std::size_t i = 0; i < count; ++i) {
    const Point along = outline[(i + reach) % count] - outline[(i + count - reach) % count];
    const double length = std::sqrt(along.x * along.x + along.y * along.y);
    if (length > 0) result[i] = outline[i] + Point{along.y, -along.x} * (distance / length);
  }
  return result;
}

Outline trace_outline(const GreyImage& mask, Random& random) {
  if (mask.empty()) return {};
  // A row's first marked pixel is never beside a hole. Of a few rows' parts, the largest is rarely a speck.
  std::vector<std::pair<int, int>> starts;
  for (int y = 0; y < mask.height(); ++y) {
    const std::uint8_t* row = mask.row(y);
    const int x = std::find_if(row, row + mask.width(), [](std::uint8_t value) { return value != 0; }) - row;
    if (x < mask.width()) starts.emplace_back(x, y);
  }
  Outline outline;
  for (int attempt = 0; attempt < 3 && !starts.empty() && outline.size() < 100; ++attempt) {
    const auto [x, y] = starts[random.integer(0, static_cast<int>(starts.size()) - 1)];
    Outline other = follow_edge(mask, x, y);
    if (other.size() > outline.size()) outline = std::move(other);
  }
  return outline;
}

GreyImage coverage_of(const Outline& outline, const Box& box) {
  // Each edge notes where it changes the coverage of a few lines through every row; running sums then give the rest.
  constexpr int lines_per_row = 4;
  ProbabilityMap changes(box.width + 2, box.height);
  for (std::size_t i = 0; i < outline.size(); ++i) {
    Point from = outline[i] - box.corner();
    Point to = outline[(i + 1) % outline.size()] - box.corner();
    const float change = (from.y > to.y ? 255.0F : -255.0F) / lines_per_row;
    if (from.y > to.y) std::swap(from, to);
    const int first = std::ceil(std::max(from.y, 0.0) * lines_per_row - 0.5);
    const int end = std::ceil(std::min<double>(to.y, box.height) * lines_per_row - 0.5);
    for (int line = first; line < end; ++line) {
      const double share = ((line + 0.5) / lines_per_row - from.y) / (to.y - from.y);
      const double x = std::clamp<double>(from.x + share * (to.x - from.x), 0, box.width);
      const int column = static_cast<int>(x);
      changes.at(column, line / lines_per_row) += change * (column + 1 - x);
      changes.at(column + 1, line / lines_per_row) += change * (x - column);
    }
  }
  GreyImage coverage(box.width, box.height);
  for (int y = 0; y < box.height; ++y) {
    const float* change = changes.row(y);
    std::uint8_t* row = coverage.row(y);
    float sum = 0.5F;
    for (int x = 0; x < coverage.width(); ++x) row[x] = std::clamp(static_cast<int>(sum += change[x]), 0, 255);
  }
  return coverage;
}

}  // namespace forgery::synthesis
