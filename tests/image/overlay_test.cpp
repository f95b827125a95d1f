#include <cmath>
#include <forgery/image/overlay.hpp>

#include "support/checks.hpp"

using namespace forgery;

TEST_CASE("grey levels of 128 and more are the probabilities of 0.5 and more") {
  const auto level = [](float probability) { return int{to_grey(ProbabilityMap(1, 1, probability)).at(0, 0)}; };
  CHECK(level(0) == 0);
  CHECK(level(0.2F) == 51);
  CHECK(level(std::nextafter(0.5F, 0.0F)) == 127);
  CHECK(level(0.5F) == 128);
  CHECK(level(1) == 255);
  CHECK(level(7) == 255);
  CHECK(level(-1) == 0);
  CHECK(level(NAN) == 0);
}

TEST_CASE("an overlay is warm only where the map marks the photo, even a red one") {
  Image red(1, 1);
  red.at(0, 0, 0) = 255;
  const auto warmth = [&](float probability) {
    const Image shown = overlay(red, ProbabilityMap(1, 1, probability));
    return shown.at(0, 0, 0) - shown.at(0, 0, 2);
  };
  for (const float probability : {0.0F, 0.3F, 0.49F}) CHECK(warmth(probability) < 60);
  for (const float probability : {0.5F, 0.8F, 1.0F}) CHECK(warmth(probability) > 100);
  test::check_error(ErrorCode::invalid_argument, "the map is 2x1", [&] { overlay(red, ProbabilityMap(2, 1)); });
}
