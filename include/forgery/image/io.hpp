#pragma once

#include <cstdint>
#include <filesystem>
#include <forgery/image/image.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace forgery {

struct DecodeOptions {
  /// Larger images are refused from their header, with ErrorCode::too_large.
  std::int64_t max_pixels = 256'000'000;
};

struct ImageSize {
  int width = 0;
  int height = 0;
  bool operator==(const ImageSize&) const = default;
};

/// The upright RGB pixels of an image file, whose format is recognized by its content.
Image load_image(const std::filesystem::path& path, const DecodeOptions& options = {});

/// The same for a file's bytes in memory.
Image decode_image(std::string_view bytes, const DecodeOptions& options = {});

/// The upright size, from the header alone.
ImageSize read_image_size(const std::filesystem::path& path);

/// Whether the name ends as an image's does, in any letter case. It picks the images out of a folder.
bool has_image_extension(const std::filesystem::path& path);

struct JpegOptions {
  int quality = 95;
  bool subsample_chroma = true;  ///< 4:2:0 rather than 4:4:4.
  int max_step = 255;            ///< Caps the quantization steps. Photo editors do, to keep fine detail.
};

/// The options that come nearest to how a file was compressed, from its header. None if it is not a JPEG.
std::optional<JpegOptions> read_jpeg_options(const std::filesystem::path& path);

std::string encode_jpeg(const Image& image, const JpegOptions& options = {});
std::string encode_png(const Image& image);
std::string encode_png(const GreyImage& image);

}  // namespace forgery
