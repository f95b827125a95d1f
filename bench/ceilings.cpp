#include "ceilings.hpp"

#include <chrono>
#include <cmath>
#include <forgery/ops/convolution.hpp>
#include <thread>

namespace forgery::bench {
namespace {

double best_seconds(const std::function<void()>& work) {
  double best = 1e9;
  for (int i = 0; i < 7; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

/// A large product: the ceiling of a device whose arithmetic we cannot drive directly.
template <class T>
double product_flops(const Device& device) {
  const Index side = device->shares_host_memory() ? 512 : 8192;
  const Tensor<T> x = full<T>(device, {1, 1, side, side}, 0.3);
  const ConvWeights<T> weights(full<float>(device, {1, 1, side, side}, 0.7));
  return 2 * std::pow(side, 3) / best_seconds([&] {
           conv({x}, weights);
           device->synchronize();
         });
}

#ifdef __x86_64__
// Fourteen independent multiply-adds on registers alone, `count` times over.
#define FORGERY_SPIN(INSTRUCTION, REGISTER)                                                                            \
  [](Index count) {                                                                                                    \
    asm volatile("vzeroall\n1:\n.irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13\n" INSTRUCTION " %%" REGISTER "14, %%" REGISTER \
                 "15, %%" REGISTER "\\i\n.endr\ndec %0\njnz 1b\nvzeroupper"                                            \
                 : "+r"(count)                                                                                         \
                 :                                                                                                     \
                 : "cc");                                                                                              \
  }

/// Nothing for an instruction set that is not one of these.
double register_flops(const Backend& device, bool in_bf16) {
  void (*spin)(Index) = FORGERY_SPIN("vfmadd231ps", "ymm");
  double flops_per_instruction = 16;
  if (in_bf16 && device.has_native_bf16()) {
    spin = FORGERY_SPIN("vdpbf16ps", "zmm");
    flops_per_instruction = 64;
  } else if (device.name().starts_with("cpu/avx512")) {
    spin = FORGERY_SPIN("vfmadd231ps", "zmm");
    flops_per_instruction = 32;
  } else if (device.name() != "cpu/avx2") {
    return 0;
  }
  constexpr Index count = 10'000'000;
  return 14 * flops_per_instruction * count * device.threads() / best_seconds([&] {
           std::vector<std::jthread> threads(device.threads());
           for (std::jthread& thread : threads) thread = std::jthread(spin, count);
         });
}
#else
double register_flops(const Backend& /*device*/, bool /*in_bf16*/) { return 0; }
#endif

}  // namespace

Ceilings measure_ceilings(const Device& device, bool in_bf16) {
  const Shape large{Index{device->shares_host_memory() ? 32 : 256} << 20};
  const Tensor<float> from = full<float>(device, large, 1), to = full<float>(device, large, 0);
  const double copy_seconds = best_seconds([&] {
    assign(to, from);
    device->synchronize();
  });
  const double flops =
      std::max(register_flops(*device, in_bf16), in_bf16 ? product_flops<bf16>(device) : product_flops<float>(device));
  return {flops, 2.0 * sizeof(float) * large.count() / copy_seconds};
}

}  // namespace forgery::bench
