#pragma once

#include <cstddef>
#include <cstdint>
#include <forgery/core/error.hpp>
#include <span>
#include <vector>

namespace forgery {

/// Rows of interleaved pixels, top to bottom, with no gaps.
template <class Sample, int Channels>
class Raster {
public:
  static constexpr int channels = Channels;

  Raster() = default;
  Raster(int width, int height, Sample value = {}) : width_(width), height_(height) {
    require(width >= 0 && height >= 0, "an image cannot be ", width, "x", height);
    samples_.assign(pixel_count() * Channels, value);
  }

  int width() const { return width_; }
  int height() const { return height_; }
  bool empty() const { return samples_.empty(); }
  std::size_t pixel_count() const { return static_cast<std::size_t>(width_) * height_; }

  std::span<Sample> samples() { return samples_; }
  std::span<const Sample> samples() const { return samples_; }
  Sample* row(int y) { return samples_.data() + static_cast<std::size_t>(y) * width_ * Channels; }
  const Sample* row(int y) const { return samples_.data() + static_cast<std::size_t>(y) * width_ * Channels; }
  Sample& at(int x, int y, int channel = 0) { return row(y)[static_cast<std::size_t>(x) * Channels + channel]; }
  Sample at(int x, int y, int channel = 0) const { return row(y)[static_cast<std::size_t>(x) * Channels + channel]; }

  bool operator==(const Raster&) const = default;

private:
  int width_ = 0;
  int height_ = 0;
  std::vector<Sample> samples_;
};

using Image = Raster<std::uint8_t, 3>;      ///< RGB.
using GreyImage = Raster<std::uint8_t, 1>;  ///< As a mask: 255 where forged, 0 elsewhere.
using ProbabilityMap = Raster<float, 1>;    ///< From 0 to 1.

enum class PixelFormat { rgb, bgr, rgba, bgra, grey };

/// The caller's own 8-bit pixels, such as those of a cv::Mat or a camera buffer. It owns nothing.
struct ImageView {
  const std::uint8_t* pixels = nullptr;
  int width = 0;
  int height = 0;
  std::ptrdiff_t row_stride = 0;  ///< In bytes; negative for bottom-up rows, and 0 for rows without gaps.
  PixelFormat format = PixelFormat::rgb;
};

inline ImageView view_of(const Image& image) {
  return {.pixels = image.samples().data(), .width = image.width(), .height = image.height()};
}

}  // namespace forgery
