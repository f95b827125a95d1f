// Gives plain C++ the words of CUDA that the kernels use, and then compiles them unchanged.

#include <cuda_bf16.h>

#include <algorithm>
#include <utility>

#include "emulator.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, bugprone-suspicious-include)
#undef __launch_bounds__
#undef __grid_constant__
#define __launch_bounds__(...)
#define __grid_constant__
#define threadIdx forgery::emulator::thread_index
#define blockIdx forgery::emulator::block_index
#define FORGERY_QUOTED(TEXT) #TEXT
#define FORGERY_SITE(LINE) __FILE__ ":" FORGERY_QUOTED(LINE)
#define __syncthreads() forgery::emulator::wait_for_block(FORGERY_SITE(__LINE__))

namespace forgery::cuda {

template <class Number>
Number min(Number a, Number b) {
  return a < b ? a : b;
}
inline int max(int a, int b) { return a > b ? a : b; }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(std::uint64_t{a} * b >> 32); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __shfl_xor_sync(unsigned /*all*/, float value, int distance) {
  return emulator::exchange_in_warp(value, distance);
}
[[gnu::no_sanitize_thread]] inline void atomicAdd(unsigned long long* to, unsigned long long value) { *to += value; }
inline float* shared_floats() { return emulator::shared_memory; }

template <class... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Parameters&... arguments) {
  static_assert((sizeof(Parameters) + ...) <= 4096);
  return emulator::enqueue_grid(*config, [=] { kernel(arguments...); });
}

}  // namespace forgery::cuda

#include "kernels.cu"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, bugprone-suspicious-include)
