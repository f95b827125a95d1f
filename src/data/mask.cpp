#include <algorithm>
#include <forgery/data/dataset.hpp>
#include <forgery/image/io.hpp>

namespace forgery {
namespace {

template <class Rule>
GreyImage mark_pixels(const Image& pixels, Rule is_forged) {
  GreyImage mask(pixels.width(), pixels.height());
  const std::uint8_t* rgb = pixels.samples().data();
  for (std::uint8_t& marked : mask.samples()) {
    marked = is_forged(rgb[0], rgb[1], rgb[2]) ? 255 : 0;
    rgb += 3;
  }
  return mask;
}

}  // namespace

GreyImage binarize_mask(const Image& pixels, MaskStyle style) {
  std::uint8_t peak = 0;
  for (const std::uint8_t sample : pixels.samples()) peak = std::max(peak, sample);
  // A mask that looks black holds 0/1 or region numbers. In any other, JPEG's ringing stays below half the peak.
  const int darkest_bright = peak < 32 ? 1 : peak / 2 + 1;
  switch (style) {
    case MaskStyle::green_is_forged:
      return mark_pixels(pixels, [&](int r, int g, int b) { return g > std::max(r, b) && 2 * g >= darkest_bright; });
    case MaskStyle::dark_is_forged:
      return mark_pixels(pixels, [&](int r, int g, int b) { return std::min({r, g, b}) < darkest_bright; });
    default:
      return mark_pixels(pixels, [&](int r, int g, int b) { return std::max({r, g, b}) >= darkest_bright; });
  }
}

GreyImage load_mask(const Example& example) {
  if (!example.mask.empty()) return binarize_mask(load_image(example.mask), example.mask_style);
  if (!example.mask_known()) fail(ErrorCode::bad_dataset, example.image.string(), ": is forged, but has no mask");
  const ImageSize size = read_image_size(example.image);
  return {size.width, size.height, static_cast<std::uint8_t>(example.forged() ? 255 : 0)};
}

}  // namespace forgery
