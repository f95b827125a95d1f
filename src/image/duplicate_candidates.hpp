#pragma once

#include <forgery/image/image.hpp>
#include <vector>

namespace forgery::duplicates {

struct Point {
  int x, y;
  auto operator<=>(const Point&) const = default;
};

/// A shift under which several patches look alike, and their centres.
struct Candidate {
  Point shift;
  std::vector<Point> seeds;
};

/// Those with the most seeds first.
std::vector<Candidate> find_candidates(const GreyImage& luma);

}  // namespace forgery::duplicates
