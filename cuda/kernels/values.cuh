#pragma once

// Runs of N values in registers, as floats. Kernels are built for a wide N and for 1, which fits any size and address.

#include <cuda_bf16.h>

#include <cmath>

#include "kernels/grid.cuh"

/// Loops over the lanes are unrolled, since an index that is not constant would move the values to memory.
#define FORGERY_UNROLLED(INDEX, COUNT) _Pragma("unroll") for (int INDEX = 0; (INDEX) < (COUNT); ++(INDEX))

namespace forgery::cuda {

template <class T>
inline constexpr int wide = vector_bytes / sizeof(T);

/// Whether rows of `count` values at each of these addresses can be moved N at a time. Null pointers can.
template <int N, class... Values>
bool fits(Index count, const Values*... rows) {
  return count % N == 0 &&
         ((reinterpret_cast<std::uintptr_t>(rows) % std::min<std::size_t>(N * sizeof(Values), vector_bytes) == 0) &&
          ...);
}

template <int N>
struct Floats {
  float lanes[N];

  __device__ __forceinline__ float& operator[](int i) { return lanes[i]; }
  __device__ __forceinline__ float operator[](int i) const { return lanes[i]; }
};

template <int N>
__device__ __forceinline__ Floats<N> splat(float value) {
  Floats<N> values;
  FORGERY_UNROLLED(i, N) values[i] = value;
  return values;
}

/// The bits of N values, aligned so that one instruction moves up to 16 bytes of them.
template <int N, class T>
struct alignas(N * sizeof(T) < vector_bytes ? N * sizeof(T) : vector_bytes) Words {
  std::uint32_t bits[N * sizeof(T) / 4];
};

template <int N, class T>
__device__ __forceinline__ Floats<N> load(const T* from) {
  Floats<N> values;
  if constexpr (N == 1) {
    values[0] = *from;
  } else {
    const Words<N, T> words = *reinterpret_cast<const Words<N, T>*>(from);
    FORGERY_UNROLLED(i, N) {
      if constexpr (std::is_same_v<T, float>) {
        values[i] = __uint_as_float(words.bits[i]);
      } else {
        values[i] = __uint_as_float(i % 2 == 0 ? words.bits[i / 2] << 16 : words.bits[i / 2] & 0xffff0000);
      }
    }
  }
  return values;
}

/// From an array that may be absent.
template <int N, class T>
__device__ __forceinline__ Floats<N> load_or(const T* array, Index offset, float otherwise) {
  return array != nullptr ? load<N>(array + offset) : splat<N>(otherwise);
}

template <int N, class T>
__device__ __forceinline__ void store(T* to, const Floats<N>& values) {
  if constexpr (N == 1) {
    *to = T(values[0]);
  } else {
    Words<N, T> words;
    if constexpr (std::is_same_v<T, float>) {
      FORGERY_UNROLLED(i, N) words.bits[i] = __float_as_uint(values[i]);
    } else {
      FORGERY_UNROLLED(i, N / 2) {
        const __nv_bfloat162_raw pair = __floats2bfloat162_rn(values[2 * i], values[2 * i + 1]);
        words.bits[i] = pair.x | std::uint32_t{pair.y} << 16;
      }
    }
    *reinterpret_cast<Words<N, T>*>(to) = words;
  }
}

/// For backend/formulas.hpp.
struct Math {
  FORGERY_INLINE static float exp(float x) { return expf(x); }
  FORGERY_INLINE static float log(float x) { return logf(x); }
  FORGERY_INLINE static float sqrt(float x) { return sqrtf(x); }
  FORGERY_INLINE static float normal_cdf(float x) { return 0.5F + 0.5F * erff(x * 0.70710678F); }
  FORGERY_INLINE static float normal_density(float x) { return 0.39894228F * expf(-0.5F * x * x); }
};

/// One branch for all lanes.
template <int N>
__device__ __forceinline__ void activate_lanes(Activation activation, Floats<N>& values) {
  if (activation == Activation::gelu) {
    FORGERY_UNROLLED(i, N) values[i] = activate<Math>(Activation::gelu, values[i]);
  } else if (activation == Activation::relu) {
    FORGERY_UNROLLED(i, N) values[i] = activate<Math>(Activation::relu, values[i]);
  }
}

}  // namespace forgery::cuda
