#pragma once

#include <bit>
#include <cstdint>
#include <forgery/core/random.hpp>

namespace forgery {

/// Entry `position` of an endless list in which each run of `count` entries holds 0 to `count` - 1 in a new order.
/// It stores no order: a Feistel network permutes a power of four, and steps on until it is back below `count`.
inline std::uint64_t shuffled_index(std::uint64_t position, std::uint64_t count, std::uint64_t seed) {
  const std::uint64_t key = Random(seed, position / count).bits();
  const auto half_bits = (std::bit_width(count) + 1) / 2;
  const std::uint64_t half = (std::uint64_t{1} << half_bits) - 1;
  std::uint64_t index = position % count;
  do {
    for (std::uint64_t round = 0; round < 6; ++round) {
      const std::uint64_t low = index & half;
      index = low << half_bits | ((index >> half_bits) ^ (Random(key + round, low).bits() & half));
    }
  } while (index >= count);
  return index;
}

}  // namespace forgery
