// PNG through libpng. Samples are taken as stored: no gamma, no background, alpha dropped.

#include <png.h>
#include <zlib.h>

#include <new>

#include "codecs/codec.hpp"
#include "codecs/long_jump.hpp"
#include "codecs/orientation.hpp"

namespace forgery::codecs {
namespace {

/// libpng's state for reading or writing one file.
struct PngState {
  explicit PngState(bool writing) : writing(writing) {
    const auto on_error = [](png_structp png, const char* cause) {
      static_cast<LongJump*>(png_get_error_ptr(png))->leave(cause);
    };
    const auto on_warning = [](png_structp, const char*) {};  // they concern metadata
    png = (writing ? png_create_write_struct : png_create_read_struct)(PNG_LIBPNG_VER_STRING, &jump, on_error,
                                                                       on_warning);
    if (png == nullptr) throw std::bad_alloc();
    info = png_create_info_struct(png);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // the caller's limit applies instead
  }
  PngState(const PngState&) = delete;
  PngState& operator=(const PngState&) = delete;
  ~PngState() { writing ? png_destroy_write_struct(&png, &info) : png_destroy_read_struct(&png, &info, nullptr); }

  bool writing;
  LongJump jump;
  png_structp png = nullptr;
  png_infop info = nullptr;
};

template <int Channels>
std::string write_png(const Raster<std::uint8_t, Channels>& image) {
  require(!image.empty(), "cannot encode an empty image as PNG");
  PngState state(true);
  std::string bytes;
  const auto append = [](png_structp png, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(data), size);
  };
  const bool written = state.jump.completes([&] {
    png_set_write_fn(state.png, &bytes, append, [](png_structp) {});
    png_set_IHDR(state.png, state.info, image.width(), image.height(), 8,
                 Channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // Trying every filter and searching for matches takes several times as long, and gains little on photos and maps.
    png_set_filter(state.png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(state.png, Z_RLE);
    png_write_info(state.png, state.info);
    for (int y = 0; y < image.height(); ++y) png_write_row(state.png, image.row(y));
    png_write_end(state.png, nullptr);
  });
  require(written, "cannot encode ", image.width(), "x", image.height(), " pixels as PNG: ", state.jump.cause());
  return bytes;
}

}  // namespace

Stored decode_png(const Source& source) {
  PngState state(false);
  png_structp png = state.png;
  const auto call = [&](auto&& calls) {
    if (state.jump.completes(calls)) return;
    if (std::feof(source.file) != 0) source.truncated();
    source.damaged(state.jump.cause());
  };
  call([&] {
    png_init_io(png, source.file);
    // These can be compressed, and unpack to gigabytes.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, reinterpret_cast<png_const_bytep>("iCCP\0iTXt\0zTXt"), 3);
    png_read_info(png, state.info);
  });
  Stored stored{source.admit(png_get_image_width(png, state.info), png_get_image_height(png, state.info))};
  png_bytep exif = nullptr;
  png_uint_32 exif_size = 0;
  if (png_get_eXIf_1(png, state.info, &exif_size, &exif) != 0) {
    stored.orientation = exif_orientation({reinterpret_cast<const char*>(exif), exif_size});
  }
  if (source.header_only) return stored;

  stored.pixels = Image(stored.size.width, stored.size.height);
  call([&] {
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, state.info);
    // The last row checks the last checksum, so whatever follows the pixels can stay unread.
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < stored.size.height; ++y) png_read_row(png, stored.pixels.row(y), nullptr);
    }
  });
  return stored;
}

}  // namespace forgery::codecs

std::string forgery::encode_png(const Image& image) { return codecs::write_png(image); }
std::string forgery::encode_png(const GreyImage& image) { return codecs::write_png(image); }
