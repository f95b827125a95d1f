// HEIC and AVIF through libheif. It applies the container's own turns and mirrors, which overrule Exif here.

#include <libheif/heif.h>

#include <array>
#include <forgery/image/view.hpp>
#include <memory>

#include "codecs/codec.hpp"

namespace forgery::codecs {
namespace {

template <class Object, class Argument>
std::unique_ptr<Object, void (*)(Argument*)> owned(Object* object, void (*release)(Argument*)) {
  return {object, release};
}

struct HeifInput {
  const Source& source;
  bool reached_end = false;

  void check(const heif_error& error) const {
    if (error.code == heif_error_Ok) return;
    if (error.subcode == heif_suberror_Security_limit_exceeded) fail(ErrorCode::too_large, error.message);
    if (reached_end || error.subcode == heif_suberror_End_of_data) source.truncated();
    source.damaged(error.message);
  }
};

const Source& heif_source(void* input) { return static_cast<HeifInput*>(input)->source; }

constexpr heif_reader heif_callbacks = {
    .reader_api_version = 1,
    .get_position = [](void* input) -> std::int64_t { return ftello(heif_source(input).file); },
    .read = [](void* bytes, std::size_t count,
               void* input) { return std::fread(bytes, 1, count, heif_source(input).file) == count ? 0 : 1; },
    .seek = [](std::int64_t position, void* input) { return fseeko(heif_source(input).file, position, SEEK_SET); },
    .wait_for_file_size =
        [](std::int64_t size, void* input) {
          if (size <= heif_source(input).size) return heif_reader_grow_status_size_reached;
          // It finds the end of a whole file by asking for one more box header.
          static_cast<HeifInput*>(input)->reached_end |= size != heif_source(input).size + 8;
          return heif_reader_grow_status_size_beyond_eof;
        },
};

/// libheif prefers dav1d, which prints when data is damaged. Null leaves the choice to libheif.
const char* quiet_av1_decoder() {
  std::array<const heif_decoder_descriptor*, 8> decoders{};
  const int count = heif_get_decoder_descriptors(heif_compression_AV1, decoders.data(), decoders.size());
  for (const heif_decoder_descriptor* decoder : std::span(decoders).first(count)) {
    const char* name = heif_decoder_descriptor_get_id_name(decoder);
    if (name != nullptr && std::string_view(name) == "aom") return name;
  }
  return nullptr;
}

}  // namespace

Stored decode_heif(const Source& source) {
  static const heif_error started = heif_init(nullptr);
  HeifInput input{source};
  input.check(started);
  const auto context = owned(heif_context_alloc(), heif_context_free);
  heif_context_set_max_decoding_threads(context.get(), 0);
  input.check(heif_context_read_from_reader(context.get(), &heif_callbacks, &input, nullptr));

  heif_image_handle* primary = nullptr;
  input.check(heif_context_get_primary_image_handle(context.get(), &primary));
  const auto handle = owned(primary, heif_image_handle_release);
  Stored stored{source.admit(heif_image_handle_get_width(primary), heif_image_handle_get_height(primary))};
  if (source.header_only) return stored;

  const auto options = owned(heif_decoding_options_alloc(), heif_decoding_options_free);
  options->convert_hdr_to_8bit = 1;
  if (source.format == "AVIF") options->decoder_id = quiet_av1_decoder();
  heif_image* decoded = nullptr;
  input.check(heif_decode_image(primary, &decoded, heif_colorspace_RGB, heif_chroma_interleaved_RGB, options.get()));
  const auto image = owned(decoded, heif_image_release);
  stored.size = source.admit(heif_image_get_width(decoded, heif_channel_interleaved),
                             heif_image_get_height(decoded, heif_channel_interleaved));
  int stride = 0;
  const std::uint8_t* rgb = heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
  stored.pixels = to_image({rgb, stored.size.width, stored.size.height, stride});
  return stored;
}

}  // namespace forgery::codecs
