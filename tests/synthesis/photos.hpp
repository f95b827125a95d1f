#pragma once

#include <algorithm>
#include <forgery/core/files.hpp>
#include <forgery/core/random.hpp>
#include <forgery/image/filters.hpp>

#include "support/checks.hpp"

namespace forgery::test {

/// Blotches of colour, different for each seed and in each place.
inline Image textured_photo(int width, int height, int seed) {
  Random random(seed);
  Image coarse(width / 4 + 1, height / 4 + 1);
  for (std::uint8_t& value : coarse.samples()) value = random.integer(20, 235);
  return resize(coarse, width, height, Interpolation::bilinear);
}

inline GreyImage rectangle_mask(int width, int height, int left, int top, int right, int bottom) {
  GreyImage mask(width, height);
  for (int y = top; y < bottom; ++y) std::fill(mask.row(y) + left, mask.row(y) + right, 255);
  return mask;
}

template <class Picture>
std::filesystem::path save_png(const std::filesystem::path& path, const Picture& picture) {
  std::filesystem::create_directories(path.parent_path());
  write_file(path, encode_png(picture));
  return path;
}

inline int marked_count(const GreyImage& mask) { return static_cast<int>(std::ranges::count(mask.samples(), 255)); }

inline double mean_difference(const Image& a, const Image& b) {
  const std::span<const std::uint8_t> first = a.samples(), second = b.samples();
  REQUIRE(first.size() == second.size());
  double sum = 0;
  for (std::size_t i = 0; i < first.size(); ++i) sum += std::abs(first[i] - second[i]);
  return sum / static_cast<double>(first.size());
}

}  // namespace forgery::test
