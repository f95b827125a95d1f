#include "codecs/orientation.hpp"

#include <libexif/exif-data.h>

#include <array>
#include <forgery/image/filters.hpp>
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
  constexpr std::array<int, 9> clockwise_turns = {0, 0, 0, 2, 2, 1, 1, 3, 3};
  constexpr std::array<bool, 9> then_mirror = {false, false, true, false, true, true, false, true, false};
  if (clockwise_turns[orientation] != 0) stored = rotate_quarter_turns(stored, clockwise_turns[orientation]);
  if (then_mirror[orientation]) stored = flip_horizontally(stored);
  return stored;
}

}  // namespace forgery::codecs
