#include <forgery/data/selections.hpp>
#include <forgery/data/transform.hpp>

#include "photos.hpp"

using namespace forgery;
using namespace forgery::synthesis;

TEST_CASE("an outline's area, bounds, clipping and coverage agree with geometry") {
  const Outline square = {{1, 1}, {4.5, 1}, {4.5, 3}, {1, 3}};
  CHECK(area_of(square) == 7);
  CHECK(bounds_of(square) == Box{1, 1, 4, 2});
  CHECK(area_of(clipped(square, {2, 0, 9, 2})) == 2.5);
  CHECK(clipped(square, {7, 7, 2, 2}).empty());
  CHECK(area_of(grown(square, 1)) > 14);
  GreyImage expected = test::rectangle_mask(4, 4, 0, 1, 2, 3);
  expected.at(2, 1) = expected.at(2, 2) = 128;
  CHECK(coverage_of(square, {2, 0, 4, 4}) == expected);
}

TEST_CASE("a traced outline covers its mask again, with holes filled") {
  Random random(1);
  GreyImage solid = test::rectangle_mask(20, 16, 0, 3, 14, 16);
  for (int x = 14; x < 20; ++x) solid.at(x, 8) = 255;
  GreyImage holed = solid;
  holed.at(5, 7) = 0;
  GreyImage covered = coverage_of(trace_outline(holed, random), box_of(solid));
  for (std::uint8_t& value : covered.samples()) value = value >= 128 ? 255 : 0;
  CHECK(covered == solid);
  CHECK(trace_outline(GreyImage(5, 5), random).empty());
}

TEST_CASE("drawn shapes have the area that was asked for, and regions show about that much") {
  Random random(2);
  const Box frame = {0, 0, 200, 200};
  for (int i = 0; i < 50; ++i) {
    const Outline shape = draw_shape(8000, random);
    CHECK(area_of(shape) == doctest::Approx(8000).epsilon(0.04));
    const Outline reaching_in = moved(shape, place_across_border(shape, frame, 3000, random));
    CHECK(area_of(clipped(reaching_in, frame)) == doctest::Approx(3000).epsilon(0.15));
  }
}

TEST_CASE("a transform moves pixels to where it moves outlines") {
  for (const Transform transform : {Transform{}, {.flip = true}, {.scale = 1.5}, {true, 0.7, 2.0}}) {
    const ImageSize size = transform.source_size({60, 40});
    Image source(size.width, size.height);
    const int x = size.width / 2 + 9, y = size.height / 2 - 6;
    source.at(x, y) = 255;
    const Point from_centre = Point{x + 0.5, y + 0.5} - box_of(source).centre();
    const Point expected = transform.apply(Outline{from_centre})[0];
    const Image result = transform.apply(source, {60, 40});
    const int brightest = static_cast<int>(std::ranges::max_element(result.samples()) - result.samples().begin()) / 3;
    const int column = brightest % 60, row = brightest / 60;
    CHECK(std::abs(column + 0.5 - 30 - expected.x) < 1);
    CHECK(std::abs(row + 0.5 - 20 - expected.y) < 1);
    CHECK(transform.undo(expected).x == doctest::Approx(from_centre.x));
    CHECK(transform.undo(expected).y == doctest::Approx(from_centre.y));
  }
}
