#include <forgery/core/random.hpp>
#include <forgery/image/duplicates.hpp>
#include <forgery/image/filters.hpp>
#include <forgery/image/io.hpp>

#include "support/checks.hpp"
#include "support/photos.hpp"

using namespace forgery;

TEST_CASE("a copied area is found after JPEG compression, and nothing is in the original") {
  const Image original = load_image(test::source_path("examples/photos/original.jpg"));
  CHECK(find_duplicates(view_of(original)).empty());

  const Image forged = jpeg_round_trip(test::with_copy(original, {500, 300, 64, 48}, 21, 310), {.quality = 80});
  const std::vector<Duplicate> found = find_duplicates(view_of(forged));
  REQUIRE(found.size() == 1);
  CHECK(found[0].right == 479);
  CHECK(found[0].down == -10);
  const auto pixels = std::ranges::count(found[0].cells.samples(), 255) * Duplicate::cell_size * Duplicate::cell_size;
  CHECK(pixels == doctest::Approx(64 * 48).epsilon(0.25));
}

TEST_CASE("a small repeat counts in a small photo, and not in a large one") {
  for (const int side : {200, 1600}) {
    Image noise(side, side);
    Random random(1);
    for (std::uint8_t& sample : noise.samples()) sample = random.integer(0, 255);
    const auto copies_of = [&](int size) {
      return find_duplicates(view_of(test::with_copy(noise, {10, 10, size, size}, 110, 100))).size();
    };
    CHECK(copies_of(40) == (side == 200 ? 1 : 0));
    CHECK(copies_of(80) == 1);
  }
}

TEST_CASE("flat images, wallpaper and tiny images hold no copies") {
  Image wallpaper(200, 160);
  for (int y = 0; y < wallpaper.height(); ++y) {
    for (int x = 0; x < 3 * wallpaper.width(); ++x) wallpaper.row(y)[x] = Random(y % 37, x / 3 % 41).integer(0, 255);
  }
  for (const Image& image : {wallpaper, Image(100, 100, 77), Image(1, 1), Image(20, 20), Image(300, 7)}) {
    CHECK(find_duplicates(view_of(image)).empty());
  }
}
