#include <algorithm>
#include <array>
#include <forgery/image/overlay.hpp>

namespace forgery {
namespace {

/// In double, because in float the largest value below 0.5 would round up to 128.
std::uint8_t level_of(float probability) {
  const double scaled = probability > 0 ? std::min(probability, 1.0F) * 255.0 + 0.5 : 0;
  return static_cast<std::uint8_t>(scaled);
}

using Tint = std::array<int, 4>;  ///< Red, green, blue, and opacity out of 256.

constexpr std::array<Tint, 256> heat_tints = [] {
  struct Stop {
    int level;
    Tint tint;
  };
  // The jump between 127 and 128 outlines the areas that count as forged.
  constexpr std::array<Stop, 6> stops = {{{0, {30, 80, 220, 0}},
                                          {25, {30, 80, 220, 0}},
                                          {127, {110, 60, 220, 120}},
                                          {128, {215, 25, 60, 155}},
                                          {200, {255, 110, 10, 165}},
                                          {255, {255, 215, 30, 170}}}};
  std::array<Tint, 256> tints{};
  for (std::size_t i = 1; i < stops.size(); ++i) {
    const Stop &low = stops[i - 1], &high = stops[i];
    for (int level = low.level; level <= high.level; ++level) {
      for (int c = 0; c < 4; ++c) {
        tints[level][c] = low.tint[c] + (high.tint[c] - low.tint[c]) * (level - low.level) / (high.level - low.level);
      }
    }
  }
  return tints;
}();

}  // namespace

GreyImage to_grey(const ProbabilityMap& map) {
  GreyImage grey(map.width(), map.height());
  std::ranges::transform(map.samples(), grey.samples().begin(), level_of);
  return grey;
}

Image overlay(const Image& photo, const ProbabilityMap& map) {
  require(photo.width() == map.width() && photo.height() == map.height(), "overlay: the photo is ", photo.width(), "x",
          photo.height(), " but the map is ", map.width(), "x", map.height());
  Image shown(photo.width(), photo.height());
  const std::uint8_t* from = photo.samples().data();
  std::uint8_t* to = shown.samples().data();
  for (const float probability : map.samples()) {
    const Tint& tint = heat_tints[level_of(probability)];
    const int luma = (77 * from[0] + 150 * from[1] + 29 * from[2]) >> 8;
    for (int c = 0; c < 3; ++c) {
      const int faded = (11 * luma + 3 * *from++) >> 4;
      *to++ = static_cast<std::uint8_t>((faded * (256 - tint[3]) + tint[c] * tint[3]) >> 8);
    }
  }
  return shown;
}

}  // namespace forgery
