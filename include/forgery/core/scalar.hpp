#pragma once

#include <cstdint>
#include <type_traits>

// For the few functions shared by plain C++, each CPU instruction set and CUDA. Forced inlining leaves no copy that
// the linker could hand to code built for another instruction set.
#ifdef __CUDACC__
#define FORGERY_INLINE __host__ __device__ __forceinline__
#else
#define FORGERY_INLINE __attribute__((always_inline)) inline
#endif

namespace forgery {

using Index = std::int64_t;

/// The upper half of a float: its range, with 8 bits of precision.
struct bf16 {
  std::uint16_t bits;

  bf16() = default;
  /// Rounds to the nearest, ties to even.
  FORGERY_INLINE explicit bf16(float value) {
    const auto wide = __builtin_bit_cast(std::uint32_t, value);
    const bool is_nan = (wide & 0x7fffffff) > 0x7f800000;
    bits = is_nan ? 0x7fc0 : static_cast<std::uint16_t>((wide + 0x7fff + (wide >> 16 & 1)) >> 16);
  }
  FORGERY_INLINE operator float() const { return __builtin_bit_cast(float, std::uint32_t{bits} << 16); }
};

/// The type of the parameters, sums and losses that go with activations of type T.
template <class T>
using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

}  // namespace forgery
