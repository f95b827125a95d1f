#pragma once

#include <forgery/image/image.hpp>
#include <vector>

namespace forgery {

/// The box around one connected area of a map.
struct Region {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  float score = 0;  ///< The area's mean probability.
};

/// The areas at `threshold` or more, in which pixels touch by a side or a corner. Those with the most pixels come
/// first. Beside the result, it needs memory for two rows only.
std::vector<Region> find_regions(const ProbabilityMap& map, float threshold = 0.5F);

}  // namespace forgery
