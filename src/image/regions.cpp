// Labels runs of pixels row by row. An area that no run continues is finished and forgotten.

#include <algorithm>
#include <cstdint>
#include <forgery/image/regions.hpp>
#include <tuple>
#include <utility>

namespace forgery {
namespace {

/// The part of a connected area that has been seen so far. Right and bottom are one past its end.
struct Area {
  int left, top, right, bottom;
  std::int64_t pixels;
  double sum;

  void absorb(const Area& other) {
    left = std::min(left, other.left);
    top = std::min(top, other.top);
    right = std::max(right, other.right);
    bottom = std::max(bottom, other.bottom);
    pixels += other.pixels;
    sum += other.sum;
  }
};

/// Pixels [begin, end) of a row, as a node of a union-find forest. Only a root's area counts.
struct PixelRun {
  int begin, end;
  std::size_t parent;
  Area area;
};

class AreaFinder {
public:
  void add_row(std::span<const float> row, int y, float threshold) {
    const std::size_t above = runs_.size();
    append_runs(row, y, threshold);
    join_rows(above);
    drop_row(above);
  }

  std::vector<Area> finish() {
    drop_row(runs_.size());
    return std::move(finished_);
  }

private:
  void append_runs(std::span<const float> row, int y, float threshold) {
    const int width = static_cast<int>(row.size());
    for (int x = 0; x < width; ++x) {
      if (!(row[x] >= threshold)) continue;
      const int begin = x;
      double sum = 0;
      for (; x < width && row[x] >= threshold; ++x) sum += row[x];
      runs_.push_back({begin, x, runs_.size(), {begin, y, x, y + 1, x - begin, sum}});
      if (x == width) break;
    }
  }

  /// Joins the first `above` runs to those of the new row that they touch.
  void join_rows(std::size_t above) {
    for (std::size_t upper = 0, lower = above; upper < above && lower < runs_.size();) {
      if (runs_[upper].begin <= runs_[lower].end && runs_[lower].begin <= runs_[upper].end) join(upper, lower);
      ++(runs_[upper].end < runs_[lower].end ? upper : lower);
    }
  }

  /// The later run becomes the root, so an area that goes on has its root in the new row.
  void join(std::size_t first, std::size_t second) {
    const auto [earlier, later] = std::minmax({root_of(first), root_of(second)});
    if (earlier == later) return;
    runs_[later].area.absorb(runs_[earlier].area);
    runs_[earlier].parent = later;
  }

  std::size_t root_of(std::size_t run) {
    while (runs_[run].parent != run) {
      runs_[run].parent = runs_[runs_[run].parent].parent;
      run = runs_[run].parent;
    }
    return run;
  }

  void drop_row(std::size_t count) {
    for (std::size_t run = 0; run < count; ++run) {
      if (runs_[run].parent == run) finished_.push_back(runs_[run].area);
    }
    runs_.erase(runs_.begin(), runs_.begin() + static_cast<std::ptrdiff_t>(count));
    for (PixelRun& run : runs_) run.parent -= count;
  }

  std::vector<PixelRun> runs_;  ///< Of the row above, then of the new row.
  std::vector<Area> finished_;
};

}  // namespace

std::vector<Region> find_regions(const ProbabilityMap& map, float threshold) {
  AreaFinder finder;
  for (int y = 0; y < map.height(); ++y) {
    finder.add_row({map.row(y), static_cast<std::size_t>(map.width())}, y, threshold);
  }
  std::vector<Area> areas = finder.finish();
  std::ranges::sort(areas, {}, [](const Area& area) { return std::tuple(-area.pixels, area.top, area.left); });
  std::vector<Region> regions;
  regions.reserve(areas.size());
  for (const Area& area : areas) {
    regions.push_back({area.left, area.top, area.right - area.left, area.bottom - area.top,
                       static_cast<float>(area.sum / static_cast<double>(area.pixels))});
  }
  return regions;
}

}  // namespace forgery
