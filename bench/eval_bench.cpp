// The work of scoring, beside the network's.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <forgery/core/random.hpp>
#include <forgery/eval/figures.hpp>
#include <forgery/eval/tsne.hpp>

namespace {

using namespace forgery;

template <class Score>
void score_a_map(benchmark::State& state, Score score) {
  const auto side = static_cast<int>(state.range(0));
  Random random(1);
  ProbabilityMap map(side, side);
  GreyImage mask(side, side);
  for (float& probability : map.samples()) probability = static_cast<float>(random.uniform());
  std::ranges::fill(mask.samples().first(mask.pixel_count() / 4), 255);
  while (state.KeepRunning()) benchmark::DoNotOptimize(score(map, mask));
  state.SetItemsProcessed(state.iterations() * side * side);
}

void bootstrap_images(benchmark::State& state) {
  Random random(1);
  std::vector<ImageResult> results(state.range(0));
  for (ImageResult& result : results) {
    result = {random.chance(0.5), Verdict::forged, static_cast<float>(random.uniform()), {1, 2, 3, 4}, 0.5};
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(bootstrap_intervals(results, 1000));
}

void embed_features(benchmark::State& state) {
  Random random(1);
  std::vector<std::vector<float>> vectors(state.range(0), std::vector<float>(128));
  for (std::vector<float>& vector : vectors) {
    for (float& value : vector) value = static_cast<float>(random.normal());
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(tsne(vectors));
}

BENCHMARK_CAPTURE(score_a_map, counts, count_pixels)->Name("eval/count_pixels")->Arg(1024)->Arg(4096);
BENCHMARK_CAPTURE(score_a_map, auc, pixel_auc)->Name("eval/pixel_auc")->Arg(1024)->Arg(4096);
BENCHMARK(bootstrap_images)->Name("eval/bootstrap")->Arg(1000)->Arg(10'000);
BENCHMARK(embed_features)->Name("eval/tsne")->Arg(600);

}  // namespace
