#include <atomic>
#include <forgery/data/loader.hpp>

#include "photos.hpp"

using namespace forgery;

TEST_CASE("the loader gives samples and errors in index order, whatever the thread count") {
  const auto draw = [](std::uint64_t index) {
    if (index == 20) fail(ErrorCode::bad_image, "twenty is damaged");
    return Sample{.label = std::to_string(index)};
  };
  for (const int threads : {0, 1, 5}) {
    Loader loader(draw, 7, threads, 3);
    for (int index = 7; index < 40; ++index) {
      if (index == 20) {
        test::check_error(ErrorCode::bad_image, "twenty", [&] { loader.next(); });
      } else {
        CHECK(loader.next().label == std::to_string(index));
      }
    }
    CHECK(loader.seconds_waited() > 0);
  }
  test::check_error(ErrorCode::invalid_argument, "lookahead", [&] { const Loader loader(draw, 0, 1, 0); });
}

TEST_CASE("the loader draws no further ahead than it may") {
  std::atomic<int> draws = 0;
  {
    Loader loader([&](std::uint64_t) { return ++draws, Sample{}; }, 0, 4, 3);
    for (int i = 0; i < 10; ++i) loader.next();
  }
  CHECK(draws >= 10);
  CHECK(draws <= 13);
}
