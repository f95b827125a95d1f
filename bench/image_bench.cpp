// The work around the network, on a 12-megapixel photo.

#include <benchmark/benchmark.h>

#include <cmath>
#include <forgery/core/random.hpp>
#include <forgery/image/io.hpp>
#include <forgery/image/overlay.hpp>
#include <forgery/image/regions.hpp>

namespace {

using namespace forgery;

/// Smooth shapes under sensor noise, and a map that marks some of them.
struct Scene {
  Image photo{4000, 3000};
  ProbabilityMap map{4000, 3000};
  std::string jpeg;
  std::string png;

  Scene() {
    Random random(1);
    for (int y = 0; y < photo.height(); ++y) {
      for (int x = 0; x < photo.width(); ++x) {
        const double wave = std::sin(x / 170.0) * std::cos(y / 230.0);
        map.at(x, y) = static_cast<float>(std::pow(wave, 4));
        for (int c = 0; c < 3; ++c) photo.at(x, y, c) = 110 + 15 * c + 90 * wave + random.integer(-4, 4);
      }
    }
    jpeg = encode_jpeg(photo);
    png = encode_png(photo);
  }
};

template <class Work>
void image(benchmark::State& state, Work work) {
  static const Scene scene;
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(work(scene));
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(scene.photo.pixel_count()));
}

BENCHMARK_CAPTURE(image, decode_jpeg, [](const Scene& scene) { return decode_image(scene.jpeg); });
BENCHMARK_CAPTURE(image, decode_png, [](const Scene& scene) { return decode_image(scene.png); });
BENCHMARK_CAPTURE(image, encode_png, [](const Scene& scene) { return encode_png(scene.photo); });
BENCHMARK_CAPTURE(image, encode_map, [](const Scene& scene) { return encode_png(to_grey(scene.map)); });
BENCHMARK_CAPTURE(image, overlay, [](const Scene& scene) { return overlay(scene.photo, scene.map); });
BENCHMARK_CAPTURE(image, find_regions, [](const Scene& scene) { return find_regions(scene.map); });

}  // namespace
