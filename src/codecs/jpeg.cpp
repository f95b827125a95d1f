// JPEG through libjpeg-turbo. Its default transform and upsampling give the pixels that the networks are trained on.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <vector>

// These two need <cstdio> before them, and this order.
#include <jpeglib.h>

#include <jerror.h>

#include "codecs/codec.hpp"
#include "codecs/long_jump.hpp"
#include "codecs/orientation.hpp"

namespace forgery::codecs {
namespace {

struct JpegErrors : jpeg_error_mgr {
  JpegErrors() : jpeg_error_mgr() {
    jpeg_std_error(this);
    output_message = [](j_common_ptr) {};
    error_exit = [](j_common_ptr info) {
      std::array<char, JMSG_LENGTH_MAX> message{};
      info->err->format_message(info, message.data());
      static_cast<JpegErrors*>(info->err)->jump.leave(message.data());
    };
  }

  LongJump jump;
};

/// Adobe's convention, which every writer follows, stores the inks inverted.
void cmyk_to_rgb(const std::uint8_t* inks, std::uint8_t* rgb, int width) {
  for (int x = 0; x < width; ++x) {
    for (int c = 0; c < 3; ++c) rgb[3 * x + c] = (inks[4 * x + c] * inks[4 * x + 3] + 127) / 255;
  }
}

class JpegReader {
public:
  explicit JpegReader(const Source& source) : source_(source) {
    info_.err = &errors_;
    info_.client_data = this;
    errors_.emit_message = [](j_common_ptr info, int level) {
      if (level < 0 && !static_cast<JpegReader*>(info->client_data)->warning_is_harmless()) info->err->error_exit(info);
    };
    // Each scan is a pass over the whole image and can take a few bytes, so a small file could run for hours.
    progress_.progress_monitor = [](j_common_ptr info) {
      auto& reader = *static_cast<JpegReader*>(info->client_data);
      if (reader.info_.input_scan_number > 500) reader.errors_.jump.leave("more than 500 scans");
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info_); }

  Stored read() {
    call([&] {
      jpeg_create_decompress(&info_);
      info_.progress = &progress_;
      jpeg_stdio_src(&info_, source_.file);
      jpeg_save_markers(&info_, JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&info_, TRUE);
      one_huffman_scan_ = jpeg_has_multiple_scans(&info_) == FALSE && info_.arith_code == FALSE;
    });
    Stored stored{source_.admit(info_.image_width, info_.image_height), orientation()};
    stored.jpeg = nearest_options();
    if (source_.header_only) return stored;

    const auto [width, height] = stored.size;
    stored.pixels = Image(width, height);
    const bool cmyk = info_.out_color_space == JCS_CMYK;
    if (!cmyk) info_.out_color_space = JCS_RGB;
    std::vector<std::uint8_t> inks(cmyk ? 4 * width : 0);
    call([&] {
      jpeg_start_decompress(&info_);
      for (int y = 0; y < height; ++y) {
        JSAMPROW row = cmyk ? inks.data() : stored.pixels.row(y);
        jpeg_read_scanlines(&info_, &row, 1);
        if (cmyk) cmyk_to_rgb(row, stored.pixels.row(y), width);
      }
      jpeg_finish_decompress(&info_);
    });
    return stored;
  }

private:
  template <class Calls>
  void call(Calls&& calls) {
    if (errors_.jump.completes(calls)) return;
    if (reached_end_) source_.truncated();
    source_.damaged(errors_.jump.cause());
  }

  /// Undoes libjpeg's rule for scaling the standard luma table.
  JpegOptions nearest_options() const {
    constexpr double standard_sum = 3688;
    const JQUANT_TBL* table = info_.quant_tbl_ptrs[0];
    const double percent =
        table ? 100 * std::accumulate(table->quantval, table->quantval + DCTSIZE2, 0) / standard_sum : 0;
    const auto quality = static_cast<int>(std::lround(percent <= 100 ? 100 - percent / 2 : 5000 / percent));
    return {std::max(quality, 1), info_.max_h_samp_factor > 1};
  }

  int orientation() const {
    for (jpeg_saved_marker_ptr marker = info_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (block.starts_with(exif_signature)) return exif_orientation(block);
    }
    return 1;
  }

  /// libjpeg only warns when it makes up pixels, and it warns just the same of cameras' quirks that lose none.
  bool warning_is_harmless() {
    switch (errors_.msg_code) {
      case JWRN_ADOBE_XFORM:
      case JWRN_JFIF_MAJOR:
      case JWRN_NOT_SEQUENTIAL:
        return true;
      case JWRN_EXTRANEOUS_DATA:
        return info_.input_scan_number == 0 || skipped_only_padding(errors_.msg_parm.i[0]);
      case JWRN_JPEG_EOF:  // Such a scan warns again if it lacks more than the end marker. Other kinds cannot tell.
        reached_end_ = true;
        return one_huffman_scan_;
      default:
        return false;
    }
  }

  /// Cameras leave a few stray bytes or a run of filler after a scan. Anything more is picture data that was left
  /// over because the decoder lost its place. Filler that it took for picture data, as in the zeros that end an
  /// unfinished download, is no padding either.
  bool skipped_only_padding(int count) const {
    constexpr int stray_bytes = 16;
    constexpr int look_back = 48;
    if (reached_end_) return false;
    if (count <= stray_bytes) return true;
    const auto start = ftello(source_.file) - static_cast<off_t>(info_.src->bytes_in_buffer) - count;
    const std::string skipped = source_.peek(start, count);
    if (skipped.empty()) return false;
    const char filler = skipped[skipped.size() / 2];
    return count - std::ranges::count(skipped, filler) <= stray_bytes &&
           source_.peek(start - look_back, look_back) != std::string(look_back, filler);
  }

  const Source& source_;
  JpegErrors errors_;
  jpeg_progress_mgr progress_{};
  jpeg_decompress_struct info_{};
  bool one_huffman_scan_ = false;
  bool reached_end_ = false;
};

/// Collects the encoder's output in a string.
struct JpegDestination : jpeg_destination_mgr {
  JpegDestination() : jpeg_destination_mgr() {
    init_destination = [](j_compress_ptr info) { static_cast<JpegDestination*>(info->dest)->grow(); };
    empty_output_buffer = [](j_compress_ptr info) -> boolean {
      static_cast<JpegDestination*>(info->dest)->grow();
      return TRUE;
    };
    term_destination = [](j_compress_ptr) {};
  }

  void grow() {
    const std::size_t used = bytes.size();
    free_in_buffer = std::max<std::size_t>(used, 1 << 14);
    bytes.resize(used + free_in_buffer);
    next_output_byte = reinterpret_cast<JOCTET*>(bytes.data()) + used;
  }

  std::string bytes;
};

}  // namespace

Stored decode_jpeg(const Source& source) { return JpegReader(source).read(); }

}  // namespace forgery::codecs

std::string forgery::encode_jpeg(const Image& image, const JpegOptions& options) {
  require(options.quality >= 1 && options.quality <= 100, "JPEG quality is from 1 to 100, not ", options.quality);
  codecs::JpegErrors errors;
  codecs::JpegDestination destination;
  jpeg_compress_struct info{.err = &errors};
  const bool written = errors.jump.completes([&] {
    jpeg_create_compress(&info);
    info.dest = &destination;
    info.image_width = image.width();
    info.image_height = image.height();
    info.input_components = 3;
    info.in_color_space = JCS_RGB;
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, options.quality, TRUE);
    for (JQUANT_TBL* table : std::span(info.quant_tbl_ptrs, 2)) {
      for (UINT16& step : table->quantval) step = std::clamp<int>(options.max_step, 1, step);
    }
    info.comp_info[0].h_samp_factor = info.comp_info[0].v_samp_factor = options.subsample_chroma ? 2 : 1;
    jpeg_start_compress(&info, TRUE);
    for (int y = 0; y < image.height(); ++y) {
      auto* row = const_cast<JSAMPROW>(image.row(y));
      jpeg_write_scanlines(&info, &row, 1);
    }
    jpeg_finish_compress(&info);
  });
  jpeg_destroy_compress(&info);
  require(written, "cannot encode ", image.width(), "x", image.height(), " pixels as JPEG: ", errors.jump.cause());
  destination.bytes.resize(destination.bytes.size() - destination.free_in_buffer);
  return std::move(destination.bytes);
}
