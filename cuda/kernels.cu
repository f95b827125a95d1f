// The one file that nvcc compiles. The tests also compile it as plain C++, for their emulator.

#include "kernels/attention.cuh"
#include "kernels/convolution.cuh"
#include "kernels/depthwise.cuh"
#include "kernels/map.cuh"
#include "kernels/rarity.cuh"
#include "kernels/spatial.cuh"

namespace forgery::cuda {
namespace {

struct Kernels {
  template <class Launch>
  static void run(Backend& backend, const Launch& launch) {
    Gpu& gpu = static_cast<Gpu&>(backend);
    gpu.make_current();
    cuda::run(gpu, launch);
  }
};

struct Nothing {
  __device__ void operator()() const {}
};

}  // namespace

int kernel_architecture() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(run_blocks<Nothing>)), "load its kernels");
  return attributes.ptxVersion;
}

void run_deferred(Gpu& gpu, std::span<const kernel::Map<float>> maps) { run_in_one_block(gpu, maps); }

void install_kernels(KernelTable<float>& floats, KernelTable<bf16>& halves) {
  floats.fill<Kernels>();
  halves.fill<Kernels>();
}

}  // namespace forgery::cuda
