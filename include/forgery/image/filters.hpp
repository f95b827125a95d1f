#pragma once

#include <forgery/image/image.hpp>
#include <forgery/image/io.hpp>

// Each template here is compiled for Image, GreyImage and ProbabilityMap.

namespace forgery {

enum class Interpolation { nearest, bilinear, bicubic, lanczos };

/// Pillow's filters: all but `nearest` are antialiased when shrinking. A ProbabilityMap stays within 0 to 1.
template <class Value, int Channels>
Raster<Value, Channels> resize(const Raster<Value, Channels>& image, int width, int height,
                               Interpolation interpolation = Interpolation::bicubic);

/// The border is mirrored. A `sigma` of 0 changes nothing.
template <class Value, int Channels>
Raster<Value, Channels> gaussian_blur(const Raster<Value, Channels>& image, double sigma);

/// A blur given by its odd kernel size, as papers give it. Sigma is 0.15 * `kernel_size` + 0.35, OpenCV's rule.
template <class Value, int Channels>
Raster<Value, Channels> gaussian_blur_with_kernel(const Raster<Value, Channels>& image, int kernel_size);

/// The pixels after saving as JPEG and opening again.
inline Image jpeg_round_trip(const Image& image, const JpegOptions& options = {}) {
  return decode_image(encode_jpeg(image, options));
}

/// What lies outside an image: its outermost pixels again and again, or its mirror image.
enum class Border { repeat, mirror };

/// The `width` by `height` pixels from (`left`, `top`), which may reach outside the image.
template <class Value, int Channels>
Raster<Value, Channels> crop(const Raster<Value, Channels>& image, int left, int top, int width, int height,
                             Border border = Border::repeat);

/// Swaps left and right.
template <class Value, int Channels>
Raster<Value, Channels> flip_horizontally(const Raster<Value, Channels>& image);

/// Swaps top and bottom.
template <class Value, int Channels>
Raster<Value, Channels> flip_vertically(const Raster<Value, Channels>& image);

/// Turns clockwise by `turns` times 90 degrees; negative `turns` go the other way.
template <class Value, int Channels>
Raster<Value, Channels> rotate_quarter_turns(const Raster<Value, Channels>& image, int turns);

}  // namespace forgery
