#include <algorithm>
#include <array>
#include <forgery/core/random.hpp>
#include <forgery/image/regions.hpp>

#include "support/checks.hpp"

using namespace forgery;

namespace {

struct FloodedArea {
  int pixels = 0;
  int left = 1000, top = 1000, right = 0, bottom = 0;
  double sum = 0;
};

void flood(ProbabilityMap& map, int x, int y, FloodedArea& area) {
  if (x < 0 || y < 0 || x >= map.width() || y >= map.height() || map.at(x, y) < 0.5F) return;
  area = {area.pixels + 1,         std::min(area.left, x),   std::min(area.top, y),
          std::max(area.right, x), std::max(area.bottom, y), area.sum + map.at(x, y)};
  map.at(x, y) = 0;
  for (int i = 0; i < 9; ++i) flood(map, x + i % 3 - 1, y + i / 3 - 1, area);
}

}  // namespace

TEST_CASE("regions agree with a flood fill, from specks to mazes") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    ProbabilityMap map(random.integer(1, 30), random.integer(1, 30));
    const double highest = random.uniform(0.5, 1);
    for (float& value : map.samples()) value = static_cast<float>(random.uniform(0, highest));
    const std::vector<Region> regions = find_regions(map);

    std::vector<FloodedArea> areas;
    for (int i = 0; i < map.width() * map.height(); ++i) {
      FloodedArea area;
      flood(map, i % map.width(), i / map.width(), area);
      if (area.pixels > 0) areas.push_back(area);
    }
    std::ranges::sort(areas, {}, [](const FloodedArea& area) { return std::array{-area.pixels, area.top, area.left}; });
    REQUIRE(regions.size() == areas.size());
    for (std::size_t i = 0; i < areas.size(); ++i) {
      const auto [x, y, width, height, score] = regions[i];
      CHECK(std::array{x, y, x + width - 1, y + height - 1} ==
            std::array{areas[i].left, areas[i].top, areas[i].right, areas[i].bottom});
      CHECK(score == doctest::Approx(areas[i].sum / areas[i].pixels));
    }
  }
}

TEST_CASE("the threshold itself belongs to a region") {
  CHECK(find_regions(ProbabilityMap(3, 2, 0.5F)).size() == 1);
  CHECK(find_regions(ProbabilityMap(3, 2, 0.5F), 0.6F).empty());
  CHECK(find_regions(ProbabilityMap(3, 2, NAN)).empty());
  CHECK(find_regions(ProbabilityMap()).empty());
}
