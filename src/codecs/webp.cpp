// WebP through libwebp. An animation gives its first frame.

#include <webp/decode.h>
#include <webp/demux.h>

#include <forgery/image/view.hpp>
#include <memory>

#include "codecs/codec.hpp"
#include "codecs/orientation.hpp"

namespace forgery::codecs {
namespace {

WebPData webp_data(std::string_view bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

int webp_orientation(const Source& source, const WebPData& data) {
  WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
  const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> chunks(WebPDemuxPartial(&data, &state), WebPDemuxDelete);
  if (state == WEBP_DEMUX_PARSE_ERROR) source.damaged("its chunks are broken");
  if (state != WEBP_DEMUX_DONE) source.truncated();
  WebPChunkIterator exif{};
  if (WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &exif) == 0) return 1;
  return exif_orientation({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
}

Image first_webp_frame(const Source& source, const WebPData& data, ImageSize size) {
  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(WebPAnimDecoderNew(&data, nullptr),
                                                                             WebPAnimDecoderDelete);
  std::uint8_t* canvas = nullptr;
  int timestamp = 0;
  if (!decoder || WebPAnimDecoderGetNext(decoder.get(), &canvas, &timestamp) == 0) {
    source.damaged("its first frame is broken");
  }
  return to_image({.pixels = canvas, .width = size.width, .height = size.height, .format = PixelFormat::rgba});
}

}  // namespace

Stored decode_webp(const Source& source) {
  const std::string header = source.peek(0, 64);
  WebPBitstreamFeatures features{};
  const VP8StatusCode status = WebPGetFeatures(webp_data(header).bytes, header.size(), &features);
  if (status == VP8_STATUS_NOT_ENOUGH_DATA) source.truncated();
  if (status != VP8_STATUS_OK) source.damaged("its header is broken");
  const ImageSize size = source.admit(features.width, features.height);

  const std::string bytes = source.peek(0, source.size);  // the orientation comes last
  const WebPData data = webp_data(bytes);
  Stored stored{size, webp_orientation(source, data)};
  if (source.header_only) return stored;
  if (features.has_animation != 0) {
    stored.pixels = first_webp_frame(source, data, size);
    return stored;
  }
  stored.pixels = Image(size.width, size.height);
  const std::span<std::uint8_t> rgb = stored.pixels.samples();
  if (WebPDecodeRGBInto(data.bytes, data.size, rgb.data(), rgb.size(), 3 * size.width) == nullptr) {
    source.damaged("its picture data is broken");
  }
  return stored;
}

}  // namespace forgery::codecs
