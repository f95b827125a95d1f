#include <forgery/data/blending.hpp>
#include <forgery/data/inpainting.hpp>

#include "photos.hpp"

using namespace forgery;
using namespace forgery::synthesis;

namespace {

template <class Level>
Image painted(int width, int height, Level level) {
  Image image(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) std::fill_n(&image.at(x, y), 3, level(x, y));
  }
  return image;
}

}  // namespace

TEST_CASE("blending and colour matching weigh the two images as asked") {
  CHECK(blend(Image(1, 1, 100), Image(1, 1, 200), GreyImage(1, 1, 51)) == Image(1, 1, 120));
  Image content(4, 4, 200);
  match_colour(content, Image(4, 4, 100), test::rectangle_mask(4, 4, 1, 1, 3, 3), 0.25);
  CHECK(content == Image(4, 4, 175));
}

TEST_CASE("Poisson blending keeps the content's detail and takes the background's level") {
  const auto stripes = [](int level) { return painted(40, 30, [=](int x, int) { return level + 20 * (x % 2); }); };
  Image content = stripes(170);
  match_seam(content, stripes(60), test::rectangle_mask(40, 30, 5, 5, 33, 26));
  CHECK(content == stripes(60));
}

TEST_CASE("smooth inpainting restores a ramp, which is the exact solution") {
  const Image ramp = painted(64, 56, [](int x, int y) { return 2 * x + y; });
  const GreyImage hole = test::rectangle_mask(64, 56, 7, 9, 55, 50);
  const Image filled = inpaint_smoothly(blend(ramp, Image(64, 56, 255), hole), hole);
  CHECK(test::mean_difference(filled, ramp) < 1);
}

TEST_CASE("patch inpainting continues a texture, and reads nothing of the hole") {
  const Image stripes = painted(80, 80, [](int x, int) { return x % 8 < 4 ? 40 : 220; });
  const GreyImage hole = test::rectangle_mask(80, 80, 22, 22, 60, 58);
  for (const std::uint8_t hidden : {0, 255}) {
    Random random(3);
    CHECK(inpaint_with_patches(blend(stripes, Image(80, 80, hidden), hole), hole, random) == stripes);
  }
}

TEST_CASE("patch inpainting fills smoothly where no patch fits") {
  Random random(3);
  Image image(5, 5, 90);
  image.at(2, 2) = 0;
  CHECK(inpaint_with_patches(image, test::rectangle_mask(5, 5, 2, 2, 3, 3), random) == Image(5, 5, 90));
}
