#pragma once

#include <forgery/image/io.hpp>
#include <string_view>

namespace forgery::codecs {

inline constexpr std::string_view exif_signature{"Exif\0\0", 6};

/// The orientation in an Exif block, with or without its signature. A missing or broken tag means 1, as stored.
int exif_orientation(std::string_view exif);

ImageSize upright(ImageSize stored, int orientation);
Image upright(Image stored, int orientation);

}  // namespace forgery::codecs
