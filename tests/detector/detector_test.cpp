#include <malloc.h>

#include <forgery/core/files.hpp>
#include <forgery/detector.hpp>
#include <future>

#include "../../src/detector/overview.hpp"
#include "../../src/detector/score.hpp"
#include "../../src/detector/tiling.hpp"
#include "support/checks.hpp"
#include "support/photos.hpp"
#include "support/small_model.hpp"

using namespace forgery;

namespace {

Image sample_photo(std::string_view name) { return load_image(test::source_path("examples/photos") / name); }

Image part_of(const Image& photo, int width, int height) { return crop(view_of(photo), 0, 0, width, height); }

/// A quick model with 256-pixel tiles.
DetectorOptions small_model(int threads = 1) {
  static const test::TemporaryFolder folder;
  static const std::string path = test::write_small_model(folder / "small.safetensors");
  return {.model = path, .threads = threads};
}

}  // namespace

TEST_CASE("the bundled model finds the pasted region of the sample photo, and none in its original") {
  const Image mask = sample_photo("forged-mask.png");
  for (const Precision precision : {Precision::f32, Precision::bf16}) {
    const Detector detector({.precision = precision});
    const Detection found = detector.detect(sample_photo("forged.jpg"));
    CHECK(found.verdict == Verdict::forged);
    double hit = 0, both = 0;
    for (std::size_t i = 0; i < mask.pixel_count(); ++i) {
      const bool marked = found.map.samples()[i] >= 0.5F, forged = mask.samples()[3 * i] > 0;
      hit += marked && forged;
      both += marked + forged;
    }
    CHECK(2 * hit / both > 0.8);
    CHECK(detector.detect(sample_photo("original.jpg")).verdict != Verdict::forged);
  }
}

TEST_CASE("the bundled model says where a copied area came from") {
  const Image forged = test::with_copy(sample_photo("original.jpg"), {500, 300, 64, 48}, 21, 310);
  const Detection found = Detector().detect(forged);
  CHECK(found.verdict == Verdict::forged);
  REQUIRE(found.copies.size() == 1);
  CHECK(std::abs(found.copies[0].to.x - 21) <= 8);
  CHECK(std::abs(found.copies[0].from.x - 500) <= 8);
  CHECK(found.map.at(50, 335) >= 0.5F);
}

TEST_CASE("any size from 1x1 up gives a map of that size") {
  const Detector detector(small_model());
  const Image photo = sample_photo("forged.jpg");
  for (const auto& [width, height] : {std::pair(1, 1), {1, 300}, {33, 2}, {256, 257}, {599, 31}}) {
    const Detection found = detector.detect(part_of(photo, width, height));
    CHECK(found.map.width() == width);
    CHECK(found.map.height() == height);
    CHECK(found.edges.width() == (width + 3) / 4);
    CHECK(std::ranges::all_of(found.map.samples(), [](float p) { return p > 0 && p <= 1; }));
    CHECK((found.score > 0 && found.score < 1));
  }
  test::check_error(ErrorCode::invalid_argument, "0x0", [&] { detector.detect(Image()); });
}

TEST_CASE("tiles cover a side on the 32-pixel grid, and their shares sum to one without a step") {
  for (const int longest : {256, 288, 768}) {
    for (int side = 1; side < 5000; side += 97) {
      const AxisTiles tiles(side, longest);
      REQUIRE(tiles.length() <= longest);
      std::vector<float> total(Network<float>::padded(side));
      float steepest = 0;
      for (int tile = 0; tile < tiles.count(); ++tile) {
        REQUIRE((tiles.start(tile) % 32 == 0 && tiles.start(tile) + tiles.length() <= std::ssize(total)));
        float last = tile == 0 ? 1 : 0;
        for (int i = tiles.start(tile); const float share : tiles.shares(tile)) {
          total[i++] += share;
          steepest = std::max(steepest, std::abs(share - std::exchange(last, share)));
        }
      }
      CHECK(steepest < 0.04F);
      CHECK(std::ranges::all_of(total, [](float sum) { return std::abs(sum - 1) < 1e-5F; }));
    }
  }
}

TEST_CASE("the overview is the photo's block means, and raises the map where it stands") {
  Image image(7, 4, 10);
  image.at(6, 3, 1) = 200;
  const Image small = shrink(view_of(image), 3);
  CHECK((small.width() == 3 && small.height() == 2));
  CHECK(small.at(2, 1, 1) == 200);
  CHECK(small.at(2, 0, 1) == 10);

  ProbabilityMap map(6, 3, 0.25F);
  raise_to_overview(map, {0, 0.9F, 0, 0.9F}, 2, 3);
  CHECK(map.at(1, 1) == 0.25F);
  CHECK(map.at(3, 1) == doctest::Approx(0.6));
  CHECK(map.at(5, 2) == doctest::Approx(0.9));
}

TEST_CASE("the overview fills in regions that the tiles have marked a part of, and never moves the score") {
  ProbabilityMap tiles(14, 2);
  tiles.at(1, 1) = 0.6F;
  const std::vector<float> two_regions{0.9F, 0.8F, 0.3F, 0.1F, 0.2F, 0.9F, 0.9F, /*padding*/ 0.9F};
  CHECK(confirmed_regions(tiles, two_regions, 8, 2) == std::vector<float>{0.9F, 0.8F, 0.3F, 0, 0, 0, 0, 0});

  // Untrained weights, calibrated to mark a fifth of the photo, leave the overview something to add.
  const Image photo = sample_photo("forged.jpg");
  const ProbabilityMap raw = Detector({.model = small_model().model, .raw = true}).detect(photo).map;
  std::vector<float> sorted(raw.samples().begin(), raw.samples().end());
  std::ranges::sort(sorted);
  const float level = sorted[sorted.size() * 4 / 5];
  const test::TemporaryFolder folder;
  test::write_small_model(folder / "model", 384, {.map_offset = std::log(1 / level - 1), .score_offset = 3});

  DetectorOptions options{.model = folder / "model", .threads = 1, .overview_size = 0};
  const Detection plain = Detector(options).detect(photo);
  options.overview_size = 256;
  const Detection filled = Detector(options).detect(photo);
  CHECK(filled.score == plain.score);
  CHECK(filled.forged_fraction > plain.forged_fraction);
  options.overview_size = 320;
  CHECK((Detector(options).detect(photo).map == plain.map));
  options.tile_size = 100;
  test::check_error(ErrorCode::invalid_argument, "tile_size", [&] { Detector(options).model(); });
}

TEST_CASE("the overview does not spread a large pasted region over the whole photo") {
  Image photo = sample_photo("original.jpg");
  const Image donor = sample_photo("forged.jpg");
  for (int y = 0; y < 200; ++y) {
    for (int x = 0; x < 200; ++x) std::copy_n(donor.row(37 + x) + 3 * (181 + y), 3, photo.row(190 + y) + 3 * (10 + x));
  }
  const double pasted = 200.0 * 200 / (600 * 400);
  CHECK(std::abs(Detector({.overview_size = 256}).detect(photo).forged_fraction - pasted) < 0.05);
}

TEST_CASE("a map's peak is its highest hundredth, without the padding or the calibration") {
  std::vector<float> map(64 * 64, 0.5F);
  map[0] = 1;
  map[4] = 1 / (1 + std::exp(-5.F));
  map[60] = map[60 * 64] = 1;
  // 14 by 14 points are looked at, so the highest two count: the limit of 6, and (5 - 1) / 2.
  CHECK(peak_logit(map, 64, 56, 56, {.map_slope = 2, .map_offset = 1}) == doctest::Approx(4));
}

TEST_CASE("more of the same photo does not score higher") {
  const Detector detector(small_model());
  CHECK(detector.detect(Image(900, 600, 90)).score ==
        doctest::Approx(detector.detect(Image(256, 224, 90)).score).epsilon(0.01));
}

TEST_CASE("the answer is the same whatever the budget, the view or the number of threads") {
  const Image photo = part_of(sample_photo("forged.jpg"), 300, 270);
  const Detection expected = Detector(small_model()).detect(photo);

  DetectorOptions options = small_model(3);
  options.memory_budget = 16 << 20;
  std::vector<std::uint8_t> bgra(1300 * 270);  // bottom-up rows with gaps
  for (int y = 0; y < 270; ++y) {
    for (int x = 0; x < 300; ++x)
      std::reverse_copy(photo.row(y) + 3 * x, photo.row(y) + 3 * x + 3, &bgra[(269 - y) * 1300 + 4 * x]);
  }
  const Detection found = Detector(options).detect({&bgra[269 * 1300], 300, 270, -1300, PixelFormat::bgra});
  CHECK(found.score == expected.score);
  CHECK((found.map == expected.map));

  options.memory_budget = 1 << 20;
  test::check_error(ErrorCode::too_large, "the memory budget is 1 MB", [&] { Detector(options).detect(photo); });
}

TEST_CASE("many threads can share one detector") {
  const Detector detector(small_model(2));
  const Image photo = sample_photo("forged.jpg");
  const auto map_of = [&](int i) { return detector.detect(part_of(photo, 40 + 50 * i, 64)).map; };
  std::vector<std::future<ProbabilityMap>> results(12);
  for (int i = 0; i < 12; ++i) results[i] = std::async(std::launch::async, map_of, i % 6);
  for (int i = 0; i < 12; ++i) CHECK((results[i].get() == map_of(i % 6)));
}

TEST_CASE("a batch reports its progress, can be cancelled, and leaves the detector usable") {
  const Detector detector(small_model());
  const Image wide(400, 20, 9), small(20, 20, 9);
  const std::array views{view_of(wide), view_of(small)};
  std::vector<double> reported;
  std::stop_source stop;
  test::check_error(ErrorCode::cancelled, "cancelled", [&] {
    detector.detect(wide, {.progress = [&](double) { stop.request_stop(); }, .stop = stop.get_token()});
  });
  const auto results = detector.detect(views, {.progress = [&](double done) { reported.push_back(done); }});
  CHECK(reported == std::vector{0.25, 0.5, 1.0});
  CHECK(results.at(1).score == detector.detect(small).score);
}

TEST_CASE("verdict, score, map and regions agree under any calibration") {
  const test::TemporaryFolder folder;
  const auto detect = [&](float map_offset, float score_offset, bool raw = false) {
    test::write_small_model(folder / "model", 256, {.map_offset = map_offset, .score_offset = score_offset});
    return Detector({.model = folder / "model", .raw = raw}).detect(Image(40, 30, 99));
  };
  const Detection sure = detect(9, 9), nothing_to_show = detect(-9, 9), low_score = detect(9, -9);
  CHECK(sure.verdict == Verdict::forged);
  CHECK(sure.forged_fraction == 1);
  CHECK(sure.regions.size() == 1);
  CHECK(nothing_to_show.verdict == Verdict::inconclusive);
  CHECK(nothing_to_show.score < 0.9F);
  CHECK(low_score.verdict == Verdict::no_evidence);
  CHECK(low_score.regions.empty());
  CHECK(std::ranges::max(low_score.map.samples()) < 0.5F);
  CHECK(detect(9, 9, true).score == detect(-9, -9, true).score);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // they replace malloc
TEST_CASE("memory stays flat over 10,000 calls of mixed sizes") {
  const Detector detector(small_model(2));
  const Image photo = sample_photo("forged.jpg");
  Random random(1);
  const auto bytes_after = [&](int calls) {
    for (int i = 0; i < calls; ++i)
      detector.detect({photo.row(0), random.integer(1, 96), random.integer(1, 64), 3 * photo.width()});
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const std::size_t early = bytes_after(500);
  CHECK(bytes_after(9500) <= early + (1 << 20));
}
#endif

TEST_CASE("a missing or damaged model is an error that names the file") {
  const test::TemporaryFolder folder;
  write_file(folder / "cut.safetensors", read_file(small_model().model).substr(0, 30'000));
  test::check_error(ErrorCode::io, "absent.safetensors",
                    [&] { Detector({.model = folder / "absent.safetensors"}).model(); });
  test::check_error(ErrorCode::bad_model, "cut.safetensors",
                    [&] { Detector({.model = folder / "cut.safetensors"}).model(); });
}
