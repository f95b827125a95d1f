#include <forgery/data/camera.hpp>

#include "photos.hpp"

using namespace forgery;
using namespace forgery::synthesis;

TEST_CASE("sensor noise has the strength that was asked for, and follows the signal") {
  const auto spread = [](int level, const SensorNoise& noise) {
    Random random(4);
    Image image(100, 100, level);
    add_noise(image, noise, random);
    return test::mean_difference(image, Image(100, 100, level)) * std::sqrt(std::numbers::pi / 2);
  };
  CHECK(spread(128, {.luma = 3, .chroma = 4}) == doctest::Approx(5).epsilon(0.04));
  CHECK(spread(191, {.luma = 4, .slope = 1}) == doctest::Approx(6).epsilon(0.04));
}

TEST_CASE("demosaicing keeps each pixel's own colour, and any flat colour") {
  const Image photo = test::textured_photo(9, 7, 1);
  Image flat(5, 4);
  for (std::size_t i = 0; i < flat.samples().size(); ++i) flat.samples()[i] = 30 + 90 * (i % 3);
  for (const auto method : {Demosaicing::bilinear, Demosaicing::colour_difference, Demosaicing::edge_directed}) {
    for (int phase = 0; phase < 4; ++phase) {
      CHECK(through_bayer_filter(flat, phase, method) == flat);
      const Image result = through_bayer_filter(photo, phase, method);
      const int x = 2 + phase % 2, y = 2 + phase / 2;
      CHECK(result.at(x, y, 0) == photo.at(x, y, 0));
      CHECK(result.at(x + 1, y, 1) == photo.at(x + 1, y, 1));
      CHECK(result.at(x + 1, y + 1, 2) == photo.at(x + 1, y + 1, 2));
      CHECK(result != photo);
    }
  }
}

TEST_CASE("every part of a shot has the same JPEG blocks") {
  Random random(5);
  const Image photo = test::textured_photo(64, 64, 2);
  const JpegOptions jpeg = {.quality = 60, .subsample_chroma = false};
  CHECK(Shot(photo, {.jpeg = jpeg}).develop({21, 19, 27, 29}, random) ==
        crop(jpeg_round_trip(photo, jpeg), 21, 19, 27, 29));
  CHECK(Shot(photo, {}).develop({21, 19, 27, 29}, random) == crop(photo, 21, 19, 27, 29));
}

TEST_CASE("a shot puts masks and outlines in the same place") {
  const Image photo(40, 20);
  const Shot shot(photo, {.scale = 0.5, .flip = true});
  CHECK(shot.frame_mask(test::rectangle_mask(40, 20, 4, 2, 16, 12), shot.bounds()) ==
        test::rectangle_mask(20, 10, 12, 1, 18, 6));
  CHECK(bounds_of(shot.locate({{4, 2}, {16, 2}, {16, 12}, {4, 12}})) == Box{12, 1, 6, 5});
}

TEST_CASE("saving moves the mask with the image, and compresses last") {
  Random random(6);
  const Image photo = test::textured_photo(35, 33, 3);
  Image image = photo;
  GreyImage mask = test::rectangle_mask(35, 33, 10, 10, 20, 20);
  apply_saving({.cut_left = 3, .cut_top = 1, .jpeg = JpegOptions{}}, {32, 32}, image, mask, random);
  CHECK(image == jpeg_round_trip(crop(photo, 3, 1, 32, 32)));
  CHECK(mask == test::rectangle_mask(32, 32, 7, 9, 17, 19));
}

TEST_CASE("removing grain averages like pixels, and leaves an edge sharp") {
  Image image(8, 6);
  for (int y = 0; y < 6; ++y) {
    for (int x = 0; x < 8; ++x) std::fill_n(&image.at(x, y), 3, x < 4 ? 50 : 200);
  }
  const Image clean = image;
  std::fill_n(&image.at(3, 2), 3, 52);
  CHECK(without_grain(image, 1, 20) == clean);
  CHECK(without_grain(image, 1, 2) == image);
}
