// Grows each candidate shift from its seeds into the area that it really matches.

#include <forgery/image/duplicates.hpp>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <forgery/image/view.hpp>
#include <utility>

#include "image/duplicate_candidates.hpp"

namespace forgery {
namespace duplicates {
namespace {

constexpr int cell = Duplicate::cell_size;
constexpr int window = 2 * cell;  // around a cell
constexpr int reach = 3;          // in cells: the gaps that an area grows across

/// A larger photo has more chances to repeat a letter or a stitch, so it must repeat more.
double least_cells(const GreyImage& luma) { return std::max(32.0, std::sqrt(luma.pixel_count()) / 11); }

GreyImage luma_of(const ImageView& image) {
  GreyImage luma(image.width, image.height);
  for (int y = 0; y < image.height; ++y) {
    const Image row = crop(image, 0, y, image.width, 1);
    const std::uint8_t* rgb = row.row(0);
    std::uint8_t* __restrict out = luma.row(y);
    for (int x = 0; x < image.width; ++x, rgb += 3) out[x] = (77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8;
  }
  return luma;
}

/// Compares cells with what lies a shift away.
class Matcher {
public:
  explicit Matcher(const GreyImage& luma) : luma_(luma) {}

  /// The summed difference over the cell's window, or INT_MAX where either side leaves the image.
  int difference(Point at, Point shift) const {
    const int x = std::clamp(at.x * cell - cell / 2, 0, luma_.width() - window);
    const int y = std::clamp(at.y * cell - cell / 2, 0, luma_.height() - window);
    if (std::min(x + shift.x, y + shift.y) < 0 || x + shift.x + window > luma_.width() ||
        y + shift.y + window > luma_.height()) {
      return INT_MAX;
    }
    int sum = 0;
    for (int row = 0; row < window; ++row) {
      const std::uint8_t *a = luma_.row(y + row) + x, *b = luma_.row(y + shift.y + row) + x + shift.x;
#pragma GCC unroll 1
      for (int i = 0; i < window; ++i) sum += std::abs(a[i] - b[i]);
    }
    return sum;
  }

  /// Flat areas and straight edges match at nearby shifts just as well; copied texture matches at one shift only.
  bool matches_sharply(Point at, Point shift) const {
    constexpr int most_levels = 14;  // that compression moves a pixel, on average
    const int exact = difference(at, shift);
    if (exact > most_levels * window * window) return false;
    const int needed = exact * 13 / 10 + 24;
    for (int i = 0; i < 9; ++i) {
      if (i != 4 && difference(at, {shift.x + i % 3 - 1, shift.y + i / 3 - 1}) < needed) return false;
    }
    return true;
  }

  /// How many of the cell's pixels equal the one to their right.
  int flat_pixels(Point at) const {
    int count = 0;
    for (int y = at.y * cell; y < (at.y + 1) * cell; ++y) {
      for (int x = at.x * cell; x < (at.x + 1) * cell; ++x)
        count += luma_.at(x, y) == luma_.at(std::min(x + 1, luma_.width() - 1), y);
    }
    return count;
  }

private:
  const GreyImage& luma_;
};

/// Marks each cell within `radius` of one that has `value`.
GreyImage spread(const GreyImage& cells, std::uint8_t value, int radius) {
  GreyImage result = cells;
  for (int y = 0; y < cells.height(); ++y) {
    for (int x = 0; x < cells.width(); ++x) {
      if (cells.at(x, y) != value) continue;
      for (int row = std::max(y - radius, 0); row <= std::min(y + radius, cells.height() - 1); ++row) {
        std::fill(result.row(row) + std::max(x - radius, 0), result.row(row) + std::min(x + radius + 1, cells.width()),
                  value);
      }
    }
  }
  return result;
}

class Search {
public:
  explicit Search(const GreyImage& luma)
      : matcher_(luma),
        least_cells_(least_cells(luma)),
        visitor_(luma.width() / cell, luma.height() / cell),
        budget_(2 * visitor_.pixel_count() + 20'000) {}

  std::vector<Duplicate> run(const std::vector<Candidate>& candidates) {
    std::vector<Duplicate> found;
    for (const Candidate& candidate : candidates) {
      ++turn_;
      for (const Point seed : candidate.seeds) {
        const std::vector<Point> cells = grow({seed.x / cell, seed.y / cell}, candidate.shift);
        if (cells.size() < least_cells_ || is_drawing(cells) || is_pattern(cells, candidate.shift, candidates))
          continue;
        found.push_back(outline(cells, candidate.shift));
      }
    }
    return found;
  }

private:
  /// The sharply matching cells that can be reached from `seed`.
  std::vector<Point> grow(Point seed, Point shift) {
    std::vector<Point> cells;
    const auto visit = [&](Point at) {
      if (at.x < 0 || at.y < 0 || at.x >= visitor_.width() || at.y >= visitor_.height() || budget_ <= 0) return;
      if (std::exchange(visitor_.at(at.x, at.y), turn_) == turn_) return;
      --budget_;
      if (matcher_.matches_sharply(at, shift)) cells.push_back(at);
    };
    visit(seed);
    for (std::size_t done = 0; done < cells.size();) {  // visit() appends to it
      const Point from = cells[done++];
      for (int y = -reach; y <= reach; ++y) {
        for (int x = -reach; x <= reach; ++x) visit({from.x + x, from.y + y});
      }
    }
    return cells;
  }

  /// Text, charts and logos repeat exactly, and unlike a photo's texture they lie on flat ground.
  bool is_drawing(const std::vector<Point>& cells) const {
    std::size_t flat = 0;
    for (const Point at : cells) flat += matcher_.flat_pixels(at);
    return flat > cells.size() * cell * cell * 3 / 10;
  }

  /// A tiled floor or a printed pattern matches itself at other shifts too.
  bool is_pattern(const std::vector<Point>& cells, Point shift, const std::vector<Candidate>& candidates) const {
    std::vector<Point> others{{2 * shift.x, 2 * shift.y}, {-shift.x, -shift.y}};
    for (std::size_t i = 0; i < std::min<std::size_t>(candidates.size(), 12); ++i) {
      const Point other = candidates[i].shift;
      if (std::max(std::abs(other.x - shift.x), std::abs(other.y - shift.y)) > cell)
        others.insert(others.end(), {other, {-other.x, -other.y}});
    }
    constexpr std::size_t trials = 16;
    std::size_t ambiguous = 0;
    for (std::size_t trial = 0; trial < trials; ++trial) {
      const Point at = cells[trial * cells.size() / trials];
      const int bound = matcher_.difference(at, shift) * 3 / 2 + window * window;
      ambiguous += std::ranges::any_of(others, [&](Point other) { return matcher_.difference(at, other) <= bound; });
    }
    return ambiguous > trials / 4;
  }

  /// The cells, with the smooth gaps between them filled in.
  Duplicate outline(const std::vector<Point>& cells, Point shift) const {
    constexpr int gap = 6, margin = gap + 1;
    const auto [left, right] = std::ranges::minmax(cells, {}, &Point::x);
    const auto [top, bottom] = std::ranges::minmax(cells, {}, &Point::y);
    const Point corner{left.x - margin, top.y - margin};
    GreyImage marked(right.x - left.x + 1 + 2 * margin, bottom.y - top.y + 1 + 2 * margin);
    for (const Point at : cells) marked.at(at.x - corner.x, at.y - corner.y) = 255;
    marked = spread(spread(marked, 255, gap), 0, gap - 1);  // one more all round, where windows straddle the border
    return {corner.x * cell, corner.y * cell, marked, shift.x, shift.y};
  }

  Matcher matcher_;
  double least_cells_;
  Raster<int, 1> visitor_;  // the last turn that looked at each cell
  int turn_ = 0;
  std::int64_t budget_;  // of cells to look at, which keeps the time linear on images that repeat endlessly
};

}  // namespace
}  // namespace duplicates

std::vector<Duplicate> find_duplicates(const ImageView& image) {
  validate(image);
  const GreyImage luma = duplicates::luma_of(image);
  return duplicates::Search(luma).run(duplicates::find_candidates(luma));
}

}  // namespace forgery
