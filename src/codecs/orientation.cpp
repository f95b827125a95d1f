#include "codecs/orientation.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <string>

namespace forgery::codecs {

int exif_orientation(std::string_view exif) {
  std::string block(exif);
  if (!exif.starts_with(exif_signature)) block.insert(0, exif_signature);
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // or it invents missing tags
  exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(block.data()), block.size());

  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr) return 1;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  ExifLong value = 1;
  if (entry->format == EXIF_FORMAT_SHORT && entry->size >= 2) value = exif_get_short(entry->data, order);
  if (entry->format == EXIF_FORMAT_LONG && entry->size >= 4) value = exif_get_long(entry->data, order);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

ImageSize upright(ImageSize stored, int orientation) {
  return orientation >= 5 ? ImageSize{stored.height, stored.width} : stored;
}

Image upright(Image stored, int orientation) {
  if (orientation == 1) return stored;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const std::uint8_t* corner = &stored.at(from_right ? stored.width() - 1 : 0, from_bottom ? stored.height() - 1 : 0);
  std::ptrdiff_t step_x = from_right ? -3 : 3;
  std::ptrdiff_t step_y = std::ptrdiff_t{from_bottom ? -3 : 3} * stored.width();
  if (orientation >= 5) std::swap(step_x, step_y);

  const auto [width, height] = upright(ImageSize{stored.width(), stored.height()}, orientation);
  Image turned(width, height);
  constexpr std::ptrdiff_t band = 128;  // a quarter turn reads this many stored rows at a time, which stay in cache
  for (std::ptrdiff_t left = 0; left < width; left += band) {
    const std::ptrdiff_t right = std::min<std::ptrdiff_t>(left + band, width);
    for (int y = 0; y < height; ++y) {
      std::uint8_t* row = turned.row(y);
      for (std::ptrdiff_t x = left; x < right; ++x) std::memcpy(row + 3 * x, corner + y * step_y + x * step_x, 3);
    }
  }
  return turned;
}

}  // namespace forgery::codecs
