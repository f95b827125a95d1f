// Synthesis from 400x300 JPEG photos in memory, decoding included, and the filters that it leans on.

#include <benchmark/benchmark.h>

#include <forgery/data/synthesis.hpp>

namespace {

using namespace forgery;

Image blotchy_photo() {
  Random random(1);
  Image coarse(60, 45);
  for (std::uint8_t& value : coarse.samples()) value = random.integer(0, 255);
  return resize(coarse, 400, 300);
}

void synthesize_crop(benchmark::State& state) {
  const std::string jpeg = encode_jpeg(blotchy_photo(), {.quality = 75});
  const auto load = [&](Random&) { return synthesis::Photo{decode_image(jpeg)}; };
  const synthesis::Options options = {.size = static_cast<int>(state.range(0)),
                                      .rounds = static_cast<int>(state.range(1))};
  Random random(2);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(synthesis::synthesize(load(random), load, options, random));
  }
}
BENCHMARK(synthesize_crop)
    ->ArgNames({"size", "rounds"})
    ->ArgsProduct({{192, 256}, {0, 1, 3}})
    ->Unit(benchmark::kMillisecond);

void resize_photo(benchmark::State& state) {
  const Image photo = blotchy_photo();
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(resize(photo, 320, 240));
}
BENCHMARK(resize_photo)->Unit(benchmark::kMillisecond);

void blur_photo(benchmark::State& state) {
  const Image photo = blotchy_photo();
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(gaussian_blur(photo, 1));
}
BENCHMARK(blur_photo)->Unit(benchmark::kMillisecond);

}  // namespace
