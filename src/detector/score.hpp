#pragma once

// From the tiles' results to one logit for the photo. Neither step grows with the number of pixels, as a maximum would.

#include <algorithm>
#include <cmath>
#include <forgery/models/model_file.hpp>

namespace forgery {

/// The mean of the network's logits over the highest hundredth of a tile's calibrated map, whose rows are `pitch` long.
/// What lies past `width` or `height` is padding.
inline float peak_logit(const std::vector<float>& map, int pitch, int width, int height,
                        const Calibration& calibration) {
  constexpr int step = 4;     // maps are smooth at this scale
  constexpr double sure = 6;  // beyond it, a higher logit is no more evidence
  std::vector<float> values;
  for (Index y = 0; y < std::min<Index>(height, std::ssize(map) / pitch); y += step) {
    for (int x = 0; x < std::min(width, pitch); x += step) values.push_back(map[y * pitch + x]);
  }
  const auto count = std::ssize(values) / 100 + 1;
  std::ranges::nth_element(values, values.begin() + count - 1, std::greater());
  double mean = 0;
  for (const double p : std::span(values).first(count)) {
    const double logit = (std::log(p / (1 - p)) - calibration.map_offset) / calibration.map_slope;
    mean += std::clamp(logit, -sure, sure) / count;
  }
  return static_cast<float>(mean);
}

/// The mean of the tiles' odds.
inline float pooled_logit(const std::vector<float>& logits) {
  const double top = std::ranges::max(logits);
  double odds = 0;
  for (const float logit : logits) odds += std::exp(logit - top) / static_cast<double>(logits.size());
  return static_cast<float>(top + std::log(odds));
}

}  // namespace forgery
