// TIFF through libtiff's RGBA interface, which covers every common layout, colour space and compression.

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <memory>
#include <new>

#include "codecs/codec.hpp"

namespace forgery::codecs {
namespace {

class TiffReader {
public:
  explicit TiffReader(const Source& source) : source_(source) {}
  TiffReader(const TiffReader&) = delete;
  TiffReader& operator=(const TiffReader&) = delete;
  ~TiffReader() {
    TIFFRGBAImageEnd(&rgba_);
    if (tiff_ != nullptr) TIFFClose(tiff_);
  }

  Stored read() {
    open();
    Stored stored{source_.admit(field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
                  std::clamp<int>(field<std::uint16_t>(TIFFTAG_ORIENTATION), 1, 8)};
    if (is_preview_of_raw()) source_.damaged("it is a camera raw file; export the photo first");
    if (source_.header_only) return stored;
    begin_conversion();
    stored.pixels = Image(stored.size.width, stored.size.height);
    read_bands(stored.pixels);
    return stored;
  }

private:
  template <class Value>
  Value field(ttag_t tag) const {
    Value value = 0;
    TIFFGetFieldDefaulted(tiff_, tag, &value);
    return value;
  }

  static TiffReader& self(void* handle) { return *static_cast<TiffReader*>(handle); }

  static tmsize_t on_read(thandle_t handle, void* bytes, tmsize_t count) {
    const auto got = static_cast<tmsize_t>(std::fread(bytes, 1, count, self(handle).source_.file));
    self(handle).reached_end_ |= got < count;
    return got;
  }

  static toff_t on_seek(thandle_t handle, toff_t offset, int whence) {
    const Source& source = self(handle).source_;
    self(handle).reached_end_ |= offset > static_cast<toff_t>(source.size);
    return fseeko(source.file, static_cast<off_t>(offset), whence) == 0 ? ftello(source.file) : -1;
  }

  static int on_error(TIFF*, void* handle, const char*, const char* format, va_list arguments) {
    auto& cause = self(handle).cause_;
    if (cause[0] == '\0') std::vsnprintf(cause.data(), cause.size(), format, arguments);
    return 1;
  }

  /// Most warnings are about tags. These decoders also warn when they make up or drop pixels.
  static int on_warning(TIFF* tiff, void* handle, const char* module, const char* format, va_list arguments) {
    const std::string_view from = module != nullptr ? module : "";
    const bool lost_pixels =
        from.starts_with("Fax") || from == "PackBitsDecode" || from == "JPEGLib" || from == "LibJpeg";
    return lost_pixels ? on_error(tiff, handle, module, format, arguments) : 1;
  }

  [[noreturn]] void give_up() const {
    if (reached_end_) source_.truncated();
    source_.damaged(cause_[0] != '\0' ? cause_.data() : "its structure is broken");
  }

  void open() {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
    const auto no_write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
    const auto no_close = [](thandle_t) { return 0; };
    const auto size = [](thandle_t handle) -> toff_t { return self(handle).source_.size; };
    tiff_ = TIFFClientOpenExt("TIFF", "rm", this, on_read, no_write, on_seek, no_close, size, nullptr, nullptr,
                              options.get());
    if (tiff_ == nullptr) give_up();
    cause_ = {};  // a tag that could not be read is no reason to refuse the pixels
  }

  /// Raw formats are TIFFs whose first image is a thumbnail, and a verdict on that would mislead.
  bool is_preview_of_raw() const {
    std::uint16_t count = 0;
    toff_t* offsets = nullptr;
    return (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0 &&
           TIFFGetField(tiff_, TIFFTAG_SUBIFD, &count, &offsets) != 0;
  }

  /// Sets libtiff up to give the samples as stored, so that a TIFF and a PNG of one picture give the same pixels.
  void begin_conversion() {
    if (TIFFIsTiled(tiff_) != 0) {
      source_.admit(field<std::uint32_t>(TIFFTAG_TILEWIDTH) / 2 + 1, field<std::uint32_t>(TIFFTAG_TILELENGTH) / 2 + 1);
    }
    if (field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT) source_.damaged("its samples are signed");
    std::uint16_t extra_count = 0;
    std::uint16_t* extra_kinds = nullptr;
    TIFFGetFieldDefaulted(tiff_, TIFFTAG_EXTRASAMPLES, &extra_count, &extra_kinds);
    // Told that alpha is already multiplied in, it leaves the colours alone.
    if (extra_count > 0 && extra_kinds[0] == EXTRASAMPLE_UNASSALPHA) extra_kinds[0] = EXTRASAMPLE_ASSOCALPHA;

    std::array<char, 1024> cause{};
    if (TIFFRGBAImageBegin(&rgba_, tiff_, 1, cause.data()) == 0) source_.damaged(cause.data());
    rgba_.orientation = rgba_.req_orientation = ORIENTATION_TOPLEFT;  // it can mirror, but not turn
    if (rgba_.Bitdepth16To8 != nullptr) {
      for (int sample = 0; sample <= 0xffff; ++sample) rgba_.Bitdepth16To8[sample] = sample >> 8;
    }
  }

  /// One strip or row of tiles at a time, so that no second copy of the image is held.
  void read_bands(Image& image) {
    const auto stored_rows = field<std::uint32_t>(TIFFIsTiled(tiff_) != 0 ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const std::size_t band_rows = std::clamp<std::size_t>(stored_rows, 1, image.height());
    std::vector<std::uint32_t> band(band_rows * image.width());
    for (int top = 0, rows = 0; top < image.height(); top += rows) {
      rows = static_cast<int>(std::min<std::size_t>(band_rows, image.height() - top));
      rgba_.row_offset = top;
      if (TIFFRGBAImageGet(&rgba_, band.data(), image.width(), rows) == 0 || cause_[0] != '\0') give_up();
      std::uint8_t* rgb = image.row(top);
      for (const std::uint32_t pixel : std::span(band).first(static_cast<std::size_t>(rows) * image.width())) {
        *rgb++ = TIFFGetR(pixel);
        *rgb++ = TIFFGetG(pixel);
        *rgb++ = TIFFGetB(pixel);
      }
    }
  }

  const Source& source_;
  TIFF* tiff_ = nullptr;
  TIFFRGBAImage rgba_{};
  std::array<char, 256> cause_{};  ///< The first error.
  bool reached_end_ = false;
};

}  // namespace

Stored decode_tiff(const Source& source) { return TiffReader(source).read(); }

}  // namespace forgery::codecs
