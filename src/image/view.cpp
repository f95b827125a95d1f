#include <algorithm>
#include <cstring>
#include <forgery/image/view.hpp>

namespace forgery {
namespace {

template <int Bytes, int Red, int Green, int Blue>
void copy_as_rgb(const std::uint8_t* __restrict from, std::uint8_t* __restrict to, std::ptrdiff_t count) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    to[3 * x] = from[Bytes * x + Red];
    to[3 * x + 1] = from[Bytes * x + Green];
    to[3 * x + 2] = from[Bytes * x + Blue];
  }
}

struct PixelLayout {
  std::ptrdiff_t bytes;
  void (*copy)(const std::uint8_t* from, std::uint8_t* to, std::ptrdiff_t count);
};

PixelLayout layout_of(PixelFormat format) {
  switch (format) {
    case PixelFormat::rgb:
      return {3, [](const std::uint8_t* from, std::uint8_t* to, std::ptrdiff_t n) { std::memcpy(to, from, 3 * n); }};
    case PixelFormat::bgr:
      return {3, copy_as_rgb<3, 2, 1, 0>};
    case PixelFormat::rgba:
      return {4, copy_as_rgb<4, 0, 1, 2>};
    case PixelFormat::bgra:
      return {4, copy_as_rgb<4, 2, 1, 0>};
    case PixelFormat::grey:
      return {1, copy_as_rgb<1, 0, 0, 0>};
  }
  fail(ErrorCode::invalid_argument, "unknown pixel format ", static_cast<int>(format));
}

}  // namespace

void validate(const ImageView& view) {
  require(view.width > 0 && view.height > 0, "the image is empty: ", view.width, "x", view.height);
  require(view.pixels != nullptr, "the image's pixels are a null pointer");
  const std::ptrdiff_t row_bytes = layout_of(view.format).bytes * view.width;
  require(view.row_stride == 0 || view.row_stride >= row_bytes || view.row_stride <= -row_bytes, "a row stride of ",
          view.row_stride, " bytes is less than a row of ", row_bytes);
}

Image crop(const ImageView& view, int x, int y, int width, int height) {
  validate(view);
  Image cut(width, height);
  if (cut.empty()) return cut;
  const auto [bytes, copy] = layout_of(view.format);
  const std::ptrdiff_t stride = view.row_stride != 0 ? view.row_stride : bytes * view.width;
  // Columns [begin, end) of the cut lie inside the view.
  const std::ptrdiff_t begin = std::clamp<std::ptrdiff_t>(-std::ptrdiff_t{x}, 0, width);
  const std::ptrdiff_t end = std::clamp<std::ptrdiff_t>(std::ptrdiff_t{view.width} - x, 0, width);
  for (int row = 0; row < height; ++row) {
    const std::uint8_t* from =
        view.pixels + std::clamp<std::ptrdiff_t>(std::ptrdiff_t{y} + row, 0, view.height - 1) * stride;
    std::uint8_t* to = cut.row(row);
    for (std::ptrdiff_t column = 0; column < begin; ++column) copy(from, to + 3 * column, 1);
    if (begin < end) copy(from + (x + begin) * bytes, to + 3 * begin, end - begin);
    for (std::ptrdiff_t column = end; column < width; ++column)
      copy(from + (view.width - 1) * bytes, to + 3 * column, 1);
  }
  return cut;
}

}  // namespace forgery
