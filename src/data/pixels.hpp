#pragma once

#include <algorithm>
#include <cstdint>
#include <forgery/data/outline.hpp>
#include <forgery/image/filters.hpp>

namespace forgery::synthesis {

/// Red, green, blue and a spare, in one vector register.
using Colour = float __attribute__((vector_size(16)));

/// Clamps in 16 bits, where baseline x86-64 has vector instructions for it.
inline std::uint8_t clamp_level(std::int16_t value) {
  return std::min<std::int16_t>(std::max<std::int16_t>(value, 0), 255);
}

inline std::uint8_t round_level(float value) {
  return clamp_level(static_cast<std::int16_t>(value + 0.5F));  // NOLINT(bugprone-incorrect-roundings): clamped at 0
}

inline Colour read_colour(const std::uint8_t* pixel) { return Colour{1.F * pixel[0], 1.F * pixel[1], 1.F * pixel[2]}; }

inline void write_colour(Colour colour, std::uint8_t* pixel) {
  for (int channel = 0; channel < 3; ++channel) pixel[channel] = round_level(colour[channel]);
}

inline GreyImage threshold_mask(GreyImage mask) {
  for (std::uint8_t& value : mask.samples()) value = value >= 128 ? 255 : 0;
  return mask;
}

inline bool any_marked(const GreyImage& mask) {
  return std::ranges::any_of(mask.samples(), [](std::uint8_t value) { return value != 0; });
}

template <class Picture>
Picture crop(const Picture& picture, const Box& box, Border border = Border::mirror) {
  return forgery::crop(picture, box.left, box.top, box.width, box.height, border);
}

}  // namespace forgery::synthesis
