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

TEST_CASE("flat images, wallpaper and tiny images hold no copies") {
  Image wallpaper(200, 160);
  for (int y = 0; y < wallpaper.height(); ++y) {
    for (int x = 0; x < 3 * wallpaper.width(); ++x) wallpaper.row(y)[x] = Random(y % 37, x / 3 % 41).integer(0, 255);
  }
  for (const Image& image : {wallpaper, Image(100, 100, 77), Image(1, 1), Image(20, 20), Image(300, 7)}) {
    CHECK(find_duplicates(view_of(image)).empty());
  }
}
