#pragma once

#include <cstdint>
#include <cstdio>
#include <forgery/image/io.hpp>
#include <string>
#include <string_view>

namespace forgery::codecs {

/// What a codec is asked to read. Bytes in memory come as a stream too, so that each codec has one path.
struct Source {
  std::FILE* file = nullptr;  ///< At its start.
  std::int64_t size = 0;
  std::string_view format;  ///< Its name, for messages.
  std::int64_t max_pixels = 0;
  bool header_only = false;

  /// Checks the size that a header states. Call it before allocating anything.
  ImageSize admit(std::int64_t width, std::int64_t height) const;

  /// Up to `count` bytes from `offset`. It leaves the stream where it was.
  std::string peek(std::int64_t offset, std::int64_t count) const;

  [[noreturn]] void truncated() const { fail(ErrorCode::bad_image, "truncated ", format, " file"); }
  [[noreturn]] void damaged(std::string_view cause) const {
    fail(ErrorCode::bad_image, "damaged or unsupported ", format, " file: ", cause);
  }
};

/// An image as its file stores it, before it is turned upright.
struct Stored {
  ImageSize size;
  int orientation = 1;  ///< As Exif numbers them, 1 to 8.
  Image pixels;         ///< Empty when only the header was asked for.
  std::optional<JpegOptions> jpeg;
};

Stored decode_jpeg(const Source& source);
Stored decode_png(const Source& source);
Stored decode_tiff(const Source& source);
Stored decode_webp(const Source& source);
Stored decode_bmp_or_gif(const Source& source);
Stored decode_heif(const Source& source);

}  // namespace forgery::codecs
