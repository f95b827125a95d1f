// Compiled once per instruction set, with FORGERY_INSTALLER naming that build's one visible function.

#include "cpu/attention.hpp"
#include "cpu/convolution.hpp"
#include "cpu/depthwise.hpp"
#include "cpu/pack_weights.hpp"
#include "cpu/resample.hpp"
#include "cpu/weight_gradient.hpp"
#include "cpu/windows.hpp"

namespace forgery::cpu {
namespace {

struct Kernels {
  template <class Launch>
  static void run(Backend& backend, const Launch& launch) {
    cpu::run(backend, launch);
  }
};

}  // namespace

void FORGERY_INSTALLER(KernelTable<float>& floats, KernelTable<bf16>& halves) {
  floats.fill<Kernels>();
  halves.fill<Kernels>();
}

}  // namespace forgery::cpu
