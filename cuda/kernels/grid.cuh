#pragma once

// How kernels are launched and find their place. Each kernel is a lambda, which every thread of a grid runs.

#include <bit>

#include "gpu.hpp"

namespace forgery::cuda {

inline constexpr int block_threads = 256, warp_threads = 32;
inline constexpr int max_shared_floats = 48 * 1024 / sizeof(float);  // what every GPU gives without being asked

FORGERY_INLINE constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

/// Threads count in 32 bits, which keeps their divisions short. Offsets into memory have 64.
inline unsigned thread_count(Index count) {
  if (count >= Index{1} << 31)
    fail(ErrorCode::too_large, "a tensor is too large for the GPU's kernels; use a smaller batch");
  return static_cast<unsigned>(count);
}

/// Division of a number below 2^31 as a multiplication and a shift (Granlund and Montgomery 1994).
class Divisor {
public:
  explicit Divisor(Index value) : value_(thread_count(value)), shift_(std::bit_width(value_ - 1)) {
    multiplier_ = static_cast<unsigned>((((std::uint64_t{1} << shift_) - value_) << 32) / value_ + 1);
  }

  __device__ unsigned quotient(unsigned number) const { return (__umulhi(number, multiplier_) + number) >> shift_; }
  /// Divides `number` in place, and returns the remainder.
  __device__ int peel(unsigned& number) const {
    const unsigned whole = number;
    number = quotient(whole);
    return static_cast<int>(whole - number * value_);
  }

private:
  unsigned value_, shift_, multiplier_;
};

#ifdef __CUDACC__
/// As many floats as launch_blocks() was asked for.
__device__ inline float* shared_floats() {
  extern __shared__ __align__(16) float dynamic_floats[];
  return dynamic_floats;
}
#endif

template <class Body>
__global__ void __launch_bounds__(block_threads, 1) run_blocks(const __grid_constant__ Body body) {
  body();
}

template <class Body>
__global__ void __launch_bounds__(block_threads) run_each(const __grid_constant__ Body body, unsigned count) {
  const unsigned i = blockIdx.x * block_threads + threadIdx.x;
  if (i < count) body(i);
}

template <class... Parameters>
void launch_kernel(Gpu& gpu, Index blocks, int shared_count, void (*kernel)(Parameters...),
                   const Parameters&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(thread_count(blocks * block_threads) / block_threads);
  config.blockDim = dim3(block_threads);
  config.dynamicSmemBytes = shared_count * sizeof(float);
  config.stream = gpu.stream();
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

/// Calls `body()` on every thread of `blocks` blocks.
template <class Body>
void launch_blocks(Gpu& gpu, Index blocks, int shared_count, const Body& body) {
  launch_kernel<Body>(gpu, blocks, shared_count, run_blocks<Body>, body);
}

/// Calls `body(i)` for each i below `count`, on a thread of its own.
template <class Body>
void launch_each(Gpu& gpu, Index count, const Body& body) {
  launch_kernel<Body, unsigned>(gpu, divide_up(count, block_threads), 0, run_each<Body>, body, thread_count(count));
}

struct Sum {
  static constexpr float identity = 0;
  __device__ static float combine(float a, float b) { return a + b; }
};

struct Maximum {
  static constexpr float identity = -__builtin_huge_valf();
  __device__ static float combine(float a, float b) { return fmaxf(a, b); }
};

/// Neighbouring threads of a warp that share one row, each with every `size`-th vector of it.
struct Team {
  explicit Team(Index vectors)
      : size(static_cast<int>(
            std::min<std::uint64_t>(std::bit_ceil<std::uint64_t>(divide_up(vectors, 2)), warp_threads))),
        shift(std::countr_zero<unsigned>(size)) {}

  Index blocks(Index rows) const { return divide_up(rows * size, block_threads); }
  __device__ int member() const { return static_cast<int>(threadIdx.x) & (size - 1); }
  __device__ Index row() const { return (blockIdx.x * block_threads + threadIdx.x) >> shift; }

  /// Every thread of the warp must call this, also those of teams without a row.
  template <class Op = Sum>
  __device__ float reduce(float value) const {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      value = Op::combine(value, __shfl_xor_sync(0xffffffff, value, distance));
    }
    return value;
  }

  int size, shift;
};

}  // namespace forgery::cuda
