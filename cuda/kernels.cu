// The one file that nvcc compiles. The tests also compile it as plain C++, for their emulator.

#include "kernels/attention.cuh"
#include "kernels/convolution.cuh"
#include "kernels/depthwise.cuh"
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

}  // namespace

void install_kernels(KernelTable<float>& floats, KernelTable<bf16>& halves) {
  floats.fill<Kernels>();
  halves.fill<Kernels>();
}

}  // namespace forgery::cuda
