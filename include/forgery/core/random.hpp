#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace forgery {

/// SplitMix64. Unlike the standard distributions, it draws the same numbers with every standard library.
class Random {
public:
  /// Each `stream` of a seed is an independent sequence, so sample i can be drawn without samples 0 to i - 1.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(mix(mix(seed) + stream)) {}

  std::uint64_t bits() { return mix(state_ += 0x9e3779b97f4a7c15); }

  /// In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  /// In [low, high], both ends included.
  int integer(int low, int high) {
    return static_cast<int>(low + static_cast<std::int64_t>(bits() % (std::int64_t{high} - low + 1)));
  }

  bool chance(double probability) { return uniform() < probability; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

private:
  static std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  std::uint64_t state_;
};

}  // namespace forgery
