#include <algorithm>
#include <forgery/image/filters.hpp>

#include "support/checks.hpp"

using namespace forgery;

namespace {

GreyImage grey_rows(int width, const std::vector<std::uint8_t>& values) {
  GreyImage image(width, static_cast<int>(values.size()) / width);
  std::ranges::copy(values, image.samples().begin());
  return image;
}

}  // namespace

TEST_CASE("resizing gives Pillow's values, along either axis and in each channel") {
  const std::vector<std::uint8_t> values = {10, 200, 30, 90, 250, 0, 120};
  Image colour(7, 1);
  for (int x = 0; x < 7; ++x) colour.at(x, 0, 2) = values[x];
  const auto check = [&](Interpolation interpolation, const std::vector<std::uint8_t>& expected) {
    const int size = static_cast<int>(expected.size());
    CHECK(resize(grey_rows(7, values), size, 1, interpolation) == grey_rows(size, expected));
    CHECK(resize(grey_rows(1, values), 1, size, interpolation) == grey_rows(1, expected));
    Image blue(size, 1);
    for (int x = 0; x < size; ++x) blue.at(x, 0, 2) = expected[x];
    CHECK(resize(colour, size, 1, interpolation) == blue);
  };
  check(Interpolation::nearest, {200, 90, 0});
  check(Interpolation::nearest, {10, 10, 200, 30, 30, 90, 250, 250, 0, 120, 120});
  check(Interpolation::bilinear, {96, 115, 96});
  check(Interpolation::bilinear, {10, 96, 185, 76, 52, 90, 192, 182, 23, 65, 120});
  check(Interpolation::bicubic, {90, 120, 98});
  check(Interpolation::bicubic, {0, 98, 197, 70, 31, 90, 218, 201, 10, 57, 128});
  check(Interpolation::lanczos, {84, 123, 101});
  check(Interpolation::lanczos, {0, 103, 200, 82, 7, 90, 237, 199, 12, 46, 140});
}

TEST_CASE("filters keep a flat image flat, from one pixel up") {
  for (const int side : {1, 2, 9}) {
    const Image flat(side, side, 77);
    CHECK(resize(flat, 5, 3, Interpolation::lanczos) == Image(5, 3, 77));
    CHECK(gaussian_blur(flat, 4) == flat);
    CHECK(gaussian_blur_with_kernel(flat, 5) == flat);
  }
}

TEST_CASE("a resized probability map stays within 0 to 1") {
  ProbabilityMap step(4, 1);
  step.at(2, 0) = step.at(3, 0) = 1;
  const ProbabilityMap resized = resize(step, 13, 2, Interpolation::lanczos);
  CHECK(std::ranges::min(resized.samples()) == 0);
  CHECK(std::ranges::max(resized.samples()) == 1);
}

TEST_CASE("a blurred point is a Gaussian") {
  ProbabilityMap point(21, 21);
  point.at(10, 10) = 1;
  const ProbabilityMap blurred = gaussian_blur(point, 1.5);
  CHECK(blurred.at(10, 10) == doctest::Approx(0.07076).epsilon(1e-4));
  CHECK(blurred.at(12, 9) / blurred.at(10, 10) == doctest::Approx(0.32919).epsilon(1e-4));
  CHECK(gaussian_blur(point, 0) == point);
  const ProbabilityMap narrow = gaussian_blur_with_kernel(point, 3);
  CHECK(narrow.at(11, 10) / narrow.at(10, 10) == doctest::Approx(0.45783).epsilon(1e-4));
  CHECK(narrow.at(12, 10) == 0);
}

TEST_CASE("crops, flips and turns move pixels where they say") {
  const GreyImage image = grey_rows(3, {1, 2, 3, 4, 5, 6});
  CHECK(crop(image, 1, 0, 2, 2) == grey_rows(2, {2, 3, 5, 6}));
  CHECK(crop(image, -1, 1, 5, 2) == grey_rows(5, {4, 4, 5, 6, 6, 4, 4, 5, 6, 6}));
  CHECK(crop(image, -2, 2, 8, 1, Border::mirror) == grey_rows(8, {3, 2, 1, 2, 3, 2, 1, 2}));
  CHECK(crop(image, 7, 7, 1, 1) == grey_rows(1, {6}));
  CHECK(flip_horizontally(image) == grey_rows(3, {3, 2, 1, 6, 5, 4}));
  CHECK(flip_vertically(image) == grey_rows(3, {4, 5, 6, 1, 2, 3}));
  CHECK(rotate_quarter_turns(image, 1) == grey_rows(2, {4, 1, 5, 2, 6, 3}));
  CHECK(rotate_quarter_turns(image, 2) == grey_rows(3, {6, 5, 4, 3, 2, 1}));
  CHECK(rotate_quarter_turns(image, -1) == grey_rows(2, {3, 6, 2, 5, 1, 4}));
  CHECK(rotate_quarter_turns(image, 4) == image);
}

TEST_CASE("filters refuse sizes that make no sense") {
  const Image image(2, 2);
  test::check_error(ErrorCode::invalid_argument, "to 0x3", [&] { resize(image, 0, 3); });
  test::check_error(ErrorCode::invalid_argument, "sigma", [&] { gaussian_blur(image, -1); });
  test::check_error(ErrorCode::invalid_argument, "odd", [&] { gaussian_blur_with_kernel(image, 4); });
  test::check_error(ErrorCode::invalid_argument, "empty", [&] { crop(Image(), 0, 0, 1, 1); });
}
