// BMP and GIF through stb_image, compiled into this file alone so that an application may have its own copy.

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition) static_cast<void>(0)
#include <stb_image.h>

#include <cstdlib>
#include <forgery/image/view.hpp>
#include <memory>

#include "codecs/codec.hpp"

namespace forgery::codecs {
namespace {

using StbBuffer = std::unique_ptr<stbi_uc, void (*)(void*)>;

/// Feeds stb_image from the start of the file. Past the end stb_image would quietly go on with zeros.
class StbInput {
public:
  explicit StbInput(const Source& source) : source_(source) {
    std::rewind(source.file);
    stbi__g_failure_reason = "its picture data is broken";  // of this thread; some failures set none
    stbi_io_callbacks callbacks{on_read, on_skip, on_eof};
    stbi__start_callbacks(&context, &callbacks, this);
  }

  void check(bool succeeded) const {
    if (reached_end_) source_.truncated();
    if (!succeeded) source_.damaged(stbi_failure_reason());
  }

  stbi__context context{};

private:
  static int on_read(void* user, char* bytes, int count) {
    auto& input = *static_cast<StbInput*>(user);
    const auto got = static_cast<int>(input.reached_end_ ? 0 : std::fread(bytes, 1, count, input.source_.file));
    input.reached_end_ = got == 0;
    return got;
  }
  static void on_skip(void* user, int count) {
    std::FILE* file = static_cast<StbInput*>(user)->source_.file;
    if (fseeko(file, count, SEEK_CUR) != 0) fseeko(file, 0, SEEK_END);
  }
  static int on_eof(void* user) { return static_cast<StbInput*>(user)->reached_end_ ? 1 : 0; }

  const Source& source_;
  bool reached_end_ = false;
};

Image read_bmp(const Source& source) {
  StbInput input(source);
  ImageView view;
  const StbBuffer rgb(stbi__load_and_postprocess_8bit(&input.context, &view.width, &view.height, nullptr, 3),
                      stbi_image_free);
  input.check(rgb != nullptr);
  view.pixels = rgb.get();
  return to_image(view);
}

/// Only the decoder's own state tells whether the frame's data ended before its last row.
Image read_gif(const Source& source) {
  StbInput input(source);
  const auto gif = std::make_unique<stbi__gif>();
  const stbi_uc* rgba = stbi__gif_load_next(&input.context, gif.get(), nullptr, 4, nullptr);
  const StbBuffer frame(gif->out, stbi_image_free);
  stbi_image_free(gif->background);
  stbi_image_free(gif->history);
  input.check(rgba != nullptr && rgba == frame.get() && gif->cur_y >= gif->max_y);
  return to_image({.pixels = rgba, .width = gif->w, .height = gif->h, .format = PixelFormat::rgba});
}

}  // namespace

Stored decode_bmp_or_gif(const Source& source) {
  const bool gif = source.format == "GIF";
  StbInput header(source);
  int width = 0;
  int height = 0;
  header.check((gif ? stbi__gif_info : stbi__bmp_info)(&header.context, &width, &height, nullptr) != 0);
  Stored stored{source.admit(width, std::abs(std::int64_t{height}))};  // a top-down BMP has a negative height
  if (!source.header_only) stored.pixels = gif ? read_gif(source) : read_bmp(source);
  return stored;
}

}  // namespace forgery::codecs
