#include <forgery/core/random.hpp>
#include <forgery/eval/evaluate.hpp>
#include <forgery/eval/map_folder.hpp>
#include <forgery/eval/tsne.hpp>
#include <forgery/image/filters.hpp>

#include "support/small_dataset.hpp"

using namespace forgery;

namespace {

/// Calls bright pixels forged.
Detection by_brightness(const Image& image, const Example&) {
  Detection found{.map = ProbabilityMap(image.width(), image.height())};
  for (std::size_t i = 0; i < image.pixel_count(); ++i) found.map.samples()[i] = image.samples()[3 * i] / 255.F;
  found.score = std::ranges::max(found.map.samples());
  found.features = {found.score};
  return found;
}

struct BandDataset {
  test::TemporaryFolder folder;
  std::filesystem::path forged = test::put_image(folder / "forged.png", test::band(8));
  std::filesystem::path real = test::put_image(folder / "real.png", test::band(0));
  std::vector<Example> examples{{forged, forged, "forged"}, {real, {}, "real"}};
};

}  // namespace

TEST_CASE("maps that cannot be scored are refused") {
  test::check_error(ErrorCode::invalid_argument, "the map is 2x2", [] { pixel_auc({2, 2}, {2, 3}); });
  for (const float wrong : {-0.1F, 1.5F, std::nanf("")}) {
    test::check_error(ErrorCode::invalid_argument, "from 0 to 1", [&] { count_pixels({2, 2, wrong}, {2, 2}); });
  }
  ProbabilityMap zeros(16, 8, -0.F);
  zeros.at(0, 0) = 0;
  CHECK(pixel_auc(zeros, test::band(4)) == 0.5);
}

TEST_CASE("the histogram's AUC is close to the exact one, also for saturated probabilities") {
  for (const double bias : {-12.0, 0.0, 9.0}) {
    Random random(1);
    const GreyImage mask = test::band(500, 255, 0, 2000);
    ProbabilityMap map(mask.width(), mask.height());
    std::ranges::transform(mask.samples(), map.samples().begin(), [&](std::uint8_t truth) {
      return static_cast<float>(1 / (1 + std::exp(-bias - random.normal() - truth / 255.0)));
    });
    PixelHistogram histogram;
    histogram.add(map, mask);
    CHECK(std::abs(roc_auc(histogram.ranking()) - pixel_auc(map, mask)) < 1e-5);
  }
}

TEST_CASE("a bootstrap interval is as wide as the binomial's") {
  std::vector<ImageResult> results(400);
  for (std::size_t i = 0; i < 80; ++i) results[i].verdict = Verdict::forged;
  const Intervals intervals = bootstrap_intervals(results, 1000);
  const double half_width = 1.96 * std::sqrt(0.2 * 0.8 / 400);
  CHECK(std::abs(intervals.low.false_alarm_rate - (0.2 - half_width)) < 0.005);
  CHECK(std::abs(intervals.high.false_alarm_rate - (0.2 + half_width)) < 0.005);
  CHECK(std::isnan(intervals.low.pixel_f1));
}

TEST_CASE("a damaged file is reported once, and a forgery without a mask counts only as an image") {
  BandDataset data;
  data.examples.push_back({test::put_file(data.folder / "cut.png", read_file(data.forged).substr(0, 50)), {}, "real"});
  data.examples.push_back({data.real, {}, "forged"});
  const Evaluation result = evaluate(data.examples, by_brightness, {.robustness = true});
  REQUIRE(result.failed.size() == 1);
  CHECK(test::holds(result.failed[0].place, "cut.png"));
  CHECK(result.counts.without_mask == 1);
  CHECK(result.figures.pixel_f1 == 1);
  CHECK(result.figures.image_accuracy == doctest::Approx(2.0 / 3));
}

TEST_CASE("the predictor sees each image saved again, resized and damaged, in that order") {
  const BandDataset data;
  std::vector<Image> seen;
  std::int64_t last_done = 0;
  const Evaluation result = evaluate(
      std::span(data.examples).first(1),
      [&](const Image& image, const Example& example) { return by_brightness(seen.emplace_back(image), example); },
      {.resave_jpeg = 20, .resize = 32, .robustness = true, .progress = [&](auto done, auto) { last_done = done; }});
  REQUIRE(seen.size() == 15);
  CHECK(last_done == 15);
  CHECK(seen[0] == resize(jpeg_round_trip(load_image(data.forged), {.quality = 20}), 32, 32));
  CHECK(seen[6] == jpeg_round_trip(seen[0], {.quality = 50}));
  CHECK(seen[11] == gaussian_blur_with_kernel(seen[0], 19));
  CHECK(seen[14] == resize(seen[0], 8, 8));
  CHECK(result.sweeps.at(2).steps.at(2).figures.pixel_f1 == 1);
  CHECK(test::holds(result.protocol.at(0), "quality 20"));
}

TEST_CASE("an evaluation can be cancelled, and plots a bounded number of images") {
  const BandDataset data;
  const std::vector<Example> many(20, data.examples[0]);
  CHECK(evaluate(many, by_brightness, {.embedded_images = 6}).embedding.at("forged").size() == 6);
  std::stop_source stop;
  const EvaluationOptions options{.on_image = [&](auto&&...) { stop.request_stop(); }, .stop = stop.get_token()};
  test::check_error(ErrorCode::cancelled, "cancelled", [&] { evaluate(many, by_brightness, options); });
}

TEST_CASE("t-SNE keeps clusters apart") {
  Random random(1);
  std::vector<std::vector<float>> vectors(45, std::vector<float>(10));
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    for (float& value : vectors[i]) value = static_cast<float>(random.normal());
    vectors[i][i % 3] += 12;
  }
  const std::vector<PlotPoint> places = tsne(vectors);
  double widest_inside = 0;
  double narrowest_between = 1e9;
  for (std::size_t i = 0; i < places.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double distance = std::hypot(places[i].x - places[j].x, places[i].y - places[j].y);
      if (i % 3 == j % 3) widest_inside = std::max(widest_inside, distance);
      if (i % 3 != j % 3) narrowest_between = std::min(narrowest_between, distance);
    }
  }
  CHECK(widest_inside > 0);
  CHECK(widest_inside < narrowest_between);
  for (const PlotPoint& place : tsne(std::vector(5, vectors[0]))) CHECK(std::isfinite(place.x));
}

TEST_CASE("maps are matched by name and folder, never by guess") {
  const test::TemporaryFolder folder;
  for (const char* name :
       {"real/1.jpg", "fake/1.jpg", "real/2.jpg", "fake/2.jpg", "fake/3.jpg", "fake/4.jpg", "fake/5.jpg"}) {
    test::put_image(folder / "set" / name);
  }
  test::put_image(folder / "maps/real/1.png", test::band(1, 51));
  test::put_image(folder / "maps/fake/1.jpg.map.png", test::band(1, 204));
  test::put_image(folder / "maps/2.png");
  test::put_image(folder / "maps/3.png", test::band(4, 255, 0, 20));
  Image heat(16, 8);
  heat.at(0, 0) = 255;
  test::put_file(folder / "maps/other/5_pred.png", encode_png(heat));

  Dataset dataset = open_dataset(folder / "set");
  const MapFolder maps(folder / "maps", dataset);
  std::string causes;
  for (const Problem& problem : dataset.skipped) causes += problem.cause;
  CHECK(dataset.skipped.size() == 4);
  for (const char* words : {"2.png has the name of another", "3.png is 20x8", "has no map"})
    CHECK(test::holds(causes, words));
  REQUIRE(dataset.examples.size() == 3);
  CHECK(maps(heat, dataset.examples[0]).score == 0.8F);
  CHECK(maps(heat, dataset.examples[2]).score == 0.2F);
  test::check_error(ErrorCode::bad_dataset, "in colour", [&] { maps(heat, dataset.examples[1]); });
}
