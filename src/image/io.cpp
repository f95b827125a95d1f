// Opens a file or a block of memory, recognizes its format, and hands it to that format's codec.

#include <algorithm>
#include <array>
#include <cerrno>
#include <forgery/image/io.hpp>
#include <limits>
#include <memory>
#include <new>
#include <system_error>

#include "codecs/codec.hpp"
#include "codecs/orientation.hpp"

namespace forgery {
namespace {

using namespace std::string_view_literals;
using codecs::Source;
using codecs::Stored;
using ImageStream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
using Decoder = Stored (*)(const Source&);

constexpr Decoder tiff_decoder = FORGERY_WITH_TIFF ? codecs::decode_tiff : nullptr;
constexpr Decoder webp_decoder = FORGERY_WITH_WEBP ? codecs::decode_webp : nullptr;
constexpr Decoder bmp_gif_decoder = FORGERY_WITH_BMP_GIF ? codecs::decode_bmp_or_gif : nullptr;
constexpr Decoder heif_decoder = FORGERY_WITH_HEIF ? codecs::decode_heif : nullptr;

struct ImageFormat {
  std::string_view signature;  ///< '?' stands for any byte.
  std::string_view name;
  Decoder decode;  ///< Null when this build has none.
};

constexpr auto image_formats = std::to_array<ImageFormat>({
    {"\xff\xd8\xff", "JPEG", codecs::decode_jpeg},
    {"\x89PNG", "PNG", codecs::decode_png},
    {"II*\0"sv, "TIFF", tiff_decoder},
    {"MM\0*"sv, "TIFF", tiff_decoder},
    {"II+\0"sv, "TIFF", tiff_decoder},
    {"MM\0+"sv, "TIFF", tiff_decoder},
    {"RIFF????WEBP", "WebP", webp_decoder},
    {"GIF8", "GIF", bmp_gif_decoder},
    {"BM?????????????\0\0\0"sv, "BMP", bmp_gif_decoder},
    {"????ftypavi", "AVIF", heif_decoder},
    {"????ftyphe", "HEIC", heif_decoder},
    {"????ftypm?f", "HEIF", heif_decoder},
    {"\xff\x0a", "JPEG XL", nullptr},
    {"????JXL ", "JPEG XL", nullptr},
    {"????jP  ", "JPEG 2000", nullptr},
    {"8BPS", "Photoshop", nullptr},
    {"%PDF", "PDF", nullptr},
});

const ImageFormat& recognize(std::string_view start) {
  for (const ImageFormat& format : image_formats) {
    const auto fits = [](char wanted, char found) { return wanted == '?' || wanted == found; };
    if (std::ranges::equal(format.signature, start.substr(0, format.signature.size()), fits)) return format;
  }
  fail(ErrorCode::bad_image, "not a JPEG, PNG, TIFF, WebP, BMP, GIF, HEIC or AVIF image");
}

/// Gives the size and pixels upright.
Stored decode_stream(Source source) {
  const ImageFormat& format = recognize(source.peek(0, 32));
  if (format.decode == nullptr) fail(ErrorCode::bad_image, "this build cannot decode ", format.name, " files");
  source.format = format.name;
  try {
    Stored image = format.decode(source);
    image.size = codecs::upright(image.size, image.orientation);
    if (!source.header_only) image.pixels = codecs::upright(std::move(image.pixels), image.orientation);
    return image;
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::out_of_memory, "not enough memory to decode the image");
  }
}

template <class Open>
Stored decode_opened(Open&& open, std::int64_t size, std::int64_t max_pixels, bool header_only) {
  require(max_pixels > 0, "max_pixels must be positive, not ", max_pixels);
  if (size == 0) fail(ErrorCode::bad_image, "the file is empty");
  const ImageStream stream(open(), std::fclose);
  if (!stream) fail(ErrorCode::io, std::generic_category().message(errno));
  return decode_stream({.file = stream.get(), .size = size, .max_pixels = max_pixels, .header_only = header_only});
}

Stored decode_file(const std::filesystem::path& path, std::int64_t max_pixels, bool header_only) {
  try {
    std::error_code problem;
    const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, problem));
    if (problem) fail(ErrorCode::io, problem == std::errc::not_supported ? "not a regular file" : problem.message());
    return decode_opened([&] { return std::fopen(path.c_str(), "rbe"); }, size, max_pixels, header_only);
  } catch (const Error& error) {
    fail(error.code(), path.string(), ": ", error.what());
  }
}

}  // namespace

Image load_image(const std::filesystem::path& path, const DecodeOptions& options) {
  return decode_file(path, options.max_pixels, false).pixels;
}

Image decode_image(std::string_view bytes, const DecodeOptions& options) {
  const auto open = [&] { return fmemopen(const_cast<char*>(bytes.data()), bytes.size(), "rb"); };
  return decode_opened(open, std::ssize(bytes), options.max_pixels, false).pixels;
}

ImageSize read_image_size(const std::filesystem::path& path) {
  return decode_file(path, std::numeric_limits<std::int64_t>::max(), true).size;
}

std::optional<JpegOptions> read_jpeg_options(const std::filesystem::path& path) {
  return decode_file(path, std::numeric_limits<std::int64_t>::max(), true).jpeg;
}

bool has_image_extension(const std::filesystem::path& path) {
  constexpr auto extensions =
      std::to_array<std::string_view>({".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".tif", ".tiff",
                                       ".webp", ".bmp", ".gif", ".heic", ".heif", ".hif", ".avif"});
  std::string extension = path.extension().string();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return std::ranges::find(extensions, extension) != extensions.end();
}

}  // namespace forgery
