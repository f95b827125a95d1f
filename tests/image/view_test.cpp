#include <algorithm>
#include <climits>
#include <forgery/image/view.hpp>
#include <numeric>

#include "support/checks.hpp"

using namespace forgery;

TEST_CASE("a cut from a view is RGB and repeats the border, for every format and stride") {
  struct Layout {
    PixelFormat format;
    int bytes;
    std::vector<int> rgb;
  };
  for (const Layout& layout : {Layout{PixelFormat::rgb, 3, {0, 1, 2}}, Layout{PixelFormat::bgr, 3, {2, 1, 0}},
                               Layout{PixelFormat::rgba, 4, {0, 1, 2}}, Layout{PixelFormat::bgra, 4, {2, 1, 0}},
                               Layout{PixelFormat::grey, 1, {0, 0, 0}}}) {
    for (const int stride : {0, 23, -23}) {
      const int step = stride != 0 ? stride : 5 * layout.bytes;
      std::vector<std::uint8_t> buffer(2 * std::abs(step) + 5 * layout.bytes);
      std::iota(buffer.begin(), buffer.end(), 0);
      const ImageView view{buffer.data() + (step < 0 ? -2 * step : 0), 5, 3, stride, layout.format};
      for (const int corner : {INT_MIN, -20, -2, 0, 1, 20, INT_MAX}) {
        Image expected(9, 6);
        for (int i = 0; i < 9 * 6 * 3; ++i) {
          const long x = std::clamp(long{corner} + i / 3 % 9, 0L, 4L);
          const long y = std::clamp(long{corner} + i / 27, 0L, 2L);
          expected.samples()[i] = view.pixels[y * step + x * layout.bytes + layout.rgb[i % 3]];
        }
        CHECK(crop(view, corner, corner, 9, 6) == expected);
      }
      CHECK(to_image(view) == crop(view, 0, 0, 5, 3));
    }
  }
}

TEST_CASE("a view that cannot be right is refused") {
  const std::uint8_t pixels[12] = {};
  test::check_error(ErrorCode::invalid_argument, "null", [] { to_image({nullptr, 2, 2}); });
  test::check_error(ErrorCode::invalid_argument, "empty", [&] { to_image({pixels, 2, -1}); });
  test::check_error(ErrorCode::invalid_argument, "stride of 5", [&] { to_image({pixels, 2, 2, 5}); });
  test::check_error(ErrorCode::invalid_argument, "format", [&] { to_image({pixels, 2, 2, 0, PixelFormat{9}}); });
}
