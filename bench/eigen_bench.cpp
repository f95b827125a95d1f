// Eigen's own product at the shapes of "op/conv 1x1, gelu", without the GELU. It uses one thread and f32, so compare it
// with `--threads 1 --precision f32`.

#include <benchmark/benchmark.h>

// This file alone is built for this very processor. Under another name, it shares no inline function with the library.
#define Eigen NativeEigen
#include <Eigen/Core>

namespace {

void eigen_product(benchmark::State& state) {
  const Eigen::Index pixels = state.range(0), channels = state.range(1);
  const Eigen::MatrixXf weights = Eigen::MatrixXf::Random(4 * channels, channels),
                        x = Eigen::MatrixXf::Random(channels, pixels);
  Eigen::MatrixXf out(4 * channels, pixels);
  for ([[maybe_unused]] auto iteration : state) {
    out.noalias() = weights * x;
    benchmark::DoNotOptimize(out.data());
  }
  state.counters["FLOP"] = {2.0 * weights.size() * pixels, benchmark::Counter::kIsIterationInvariantRate};
}
BENCHMARK(eigen_product)
    ->Args({128 * 128, 40})
    ->Args({128 * 128, 64})
    ->Args({32 * 32, 160})
    ->Args({64 * 64, 192})
    ->Unit(benchmark::kMicrosecond);

}  // namespace
