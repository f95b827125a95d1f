#include <algorithm>
#include <cmath>
#include <cstring>
#include <forgery/image/filters.hpp>
#include <numbers>
#include <type_traits>

namespace forgery {
namespace {

/// One axis of a separable filter: output i is the weighted sum of `count` inputs from first[i].
struct Taps {
  Taps(int outputs, int count) : count(count), first(outputs), weights(static_cast<std::size_t>(outputs) * count) {}
  float* of(int output) { return &weights[static_cast<std::size_t>(output) * count]; }
  const float* of(int output) const { return &weights[static_cast<std::size_t>(output) * count]; }

  void normalize(int output) {
    float sum = 0;
    for (int tap = 0; tap < count; ++tap) sum += of(output)[tap];
    for (int tap = 0; tap < count; ++tap) of(output)[tap] /= sum;
  }

  int count;
  std::vector<int> first;
  std::vector<float> weights;
};

/// Reflects about the outermost pixels' centres: -1 becomes 1.
int mirrored_index(int index, int size) {
  if (index >= 0 && index < size) return index;
  if (size == 1) return 0;
  const int folded = std::abs(index) % (2 * size - 2);
  return folded < size ? folded : 2 * size - 2 - folded;
}

double interpolation_weight(Interpolation interpolation, double offset) {
  const double x = std::abs(offset);
  if (interpolation == Interpolation::bilinear) return std::max(0.0, 1 - x);
  if (interpolation == Interpolation::bicubic) {
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
  }
  const double angle = std::numbers::pi * x;
  return x < 1e-9 ? 1 : x < 3 ? 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle) : 0;
}

Taps resize_taps(int inputs, int outputs, Interpolation interpolation) {
  const double step = static_cast<double>(inputs) / outputs;
  const double stretch = std::max(step, 1.0);
  const double reach = static_cast<int>(interpolation) * stretch;  // the filters reach 0, 1, 2 and 3 pixels
  Taps taps(outputs, std::clamp(static_cast<int>(std::ceil(2 * reach)), 1, inputs));
  for (int output = 0; output < outputs; ++output) {
    const double centre = (output + 0.5) * step;
    const bool nearest = interpolation == Interpolation::nearest;
    const int first = std::clamp(static_cast<int>(nearest ? centre : centre - reach + 0.5), 0, inputs - taps.count);
    taps.first[output] = first;
    for (int tap = 0; tap < taps.count; ++tap) {
      taps.of(output)[tap] = nearest ? 1 : interpolation_weight(interpolation, (first + tap + 0.5 - centre) / stretch);
    }
    taps.normalize(output);
  }
  return taps;
}

Taps blur_taps(int size, double sigma, int radius) {
  std::vector<float> bell(radius + 1);
  for (int offset = 0; offset <= radius; ++offset) bell[offset] = std::exp(-0.5 * (offset / sigma) * (offset / sigma));
  Taps taps(size, std::min(2 * radius + 1, size));
  for (int output = 0; output < size; ++output) {
    taps.first[output] = std::clamp(output - radius, 0, size - taps.count);
    for (int offset = -radius; offset <= radius; ++offset) {
      taps.of(output)[mirrored_index(output + offset, size) - taps.first[output]] += bell[std::abs(offset)];
    }
    taps.normalize(output);
  }
  return taps;
}

/// Both buffers hold one float more than their pixels, so that an RGB pixel moves as a vector of four.
template <int Channels>
void filter_across(const float* input, const Taps& taps, float* output) {
  using Four = float __attribute__((vector_size(16)));
  using Pixel = std::conditional_t<Channels == 1, float, Four>;
  const int count = taps.count;
  const float* weights = taps.weights.data();
  for (const int first : taps.first) {
    const float* source = input + first * Channels;
    Pixel sum{};
    for (int tap = 0; tap < count; ++tap, source += Channels) {
      Pixel pixel;
      std::memcpy(&pixel, source, sizeof pixel);
      sum += pixel * *weights++;
    }
    std::memcpy(output, &sum, sizeof sum);
    output += Channels;
  }
}

template <class Value>
void store_filtered(const float* input, int count, Value* output) {
  for (int i = 0; i < count; ++i) {
    if constexpr (std::is_floating_point_v<Value>) {
      output[i] = std::min(std::max(input[i], 0.0F), 1.0F);
    } else {
      const auto rounded = static_cast<std::int16_t>(input[i] + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
      output[i] = std::min<std::int16_t>(std::max<std::int16_t>(rounded, 0), 255);
    }
  }
}

/// Works one output row at a time, so that nothing but the result grows with the image's area.
template <class Value, int Channels>
Raster<Value, Channels> filter_separably(const Raster<Value, Channels>& image, const Taps& across, const Taps& down) {
  Raster<Value, Channels> result(static_cast<int>(across.first.size()), static_cast<int>(down.first.size()));
  const int input_values = image.width() * Channels;
  std::vector<float> column_sums(input_values + 1);
  std::vector<float> filtered(result.width() * Channels + 1);
  for (int y = 0; y < result.height(); ++y) {
    std::ranges::fill(column_sums, 0.0F);
    for (int tap = 0; tap < down.count; ++tap) {
      const float weight = down.of(y)[tap];
      const Value* source = image.row(down.first[y] + tap);
      float* sums = column_sums.data();
      for (int i = 0; i < input_values; ++i) sums[i] += weight * source[i];
    }
    filter_across<Channels>(column_sums.data(), across, filtered.data());
    store_filtered(filtered.data(), result.width() * Channels, result.row(y));
  }
  return result;
}

template <class Value, int Channels>
Raster<Value, Channels> blur_within(const Raster<Value, Channels>& image, double sigma, int radius) {
  if (radius == 0 || image.empty()) return image;
  return filter_separably(image, blur_taps(image.width(), sigma, radius), blur_taps(image.height(), sigma, radius));
}

/// Fills each row of a new image by walking through `image`'s pixels in even steps from the one at `start`.
template <class Value, int Channels>
Raster<Value, Channels> walk_pixels(const Raster<Value, Channels>& image, int width, int height, std::ptrdiff_t start,
                                    std::ptrdiff_t step_right, std::ptrdiff_t step_down) {
  Raster<Value, Channels> result(width, height);
  const Value* source = image.samples().data();
  for (int y = 0; y < height; ++y) {
    Value* row = result.row(y);
    for (int x = 0; x < width; ++x) {
      std::memcpy(row + x * Channels, source + (start + x * step_right + y * step_down) * Channels,
                  sizeof(Value) * Channels);
    }
  }
  return result;
}

}  // namespace

template <class Value, int Channels>
Raster<Value, Channels> resize(const Raster<Value, Channels>& image, int width, int height,
                               Interpolation interpolation) {
  require(!image.empty() && width > 0 && height > 0, "cannot resize an image of ", image.width(), "x", image.height(),
          " to ", width, "x", height);
  if (width == image.width() && height == image.height()) return image;
  return filter_separably(image, resize_taps(image.width(), width, interpolation),
                          resize_taps(image.height(), height, interpolation));
}

template <class Value, int Channels>
Raster<Value, Channels> gaussian_blur(const Raster<Value, Channels>& image, double sigma) {
  require(sigma >= 0 && sigma <= 10'000, "a blur's sigma must be from 0 to 10000, not ", sigma);
  return blur_within(image, sigma, static_cast<int>(std::ceil(3 * sigma)));
}

template <class Value, int Channels>
Raster<Value, Channels> gaussian_blur_with_kernel(const Raster<Value, Channels>& image, int kernel_size) {
  require(kernel_size % 2 == 1, "a blur's kernel size must be odd and positive, not ", kernel_size);
  return blur_within(image, 0.15 * kernel_size + 0.35, kernel_size / 2);
}

template <class Value, int Channels>
Raster<Value, Channels> crop(const Raster<Value, Channels>& image, int left, int top, int width, int height,
                             Border border) {
  require(!image.empty(), "cannot crop an empty image");
  const auto inside = [border](int index, int size) {
    return border == Border::mirror ? mirrored_index(index, size) : std::clamp(index, 0, size - 1);
  };
  Raster<Value, Channels> result(width, height);
  const int begin = std::clamp(-left, 0, width);
  const int end = std::clamp(image.width() - left, begin, width);
  for (int y = 0; y < height; ++y) {
    const Value* source = image.row(inside(top + y, image.height()));
    const auto copy = [&](int x, int count) {
      std::copy_n(source + inside(left + x, image.width()) * Channels, count * Channels, result.row(y) + x * Channels);
    };
    for (int x = 0; x < begin; ++x) copy(x, 1);
    copy(begin, end - begin);
    for (int x = end; x < width; ++x) copy(x, 1);
  }
  return result;
}

template <class Value, int Channels>
Raster<Value, Channels> flip_horizontally(const Raster<Value, Channels>& image) {
  return walk_pixels(image, image.width(), image.height(), image.width() - 1, -1, image.width());
}

template <class Value, int Channels>
Raster<Value, Channels> flip_vertically(const Raster<Value, Channels>& image) {
  const std::ptrdiff_t width = image.width();
  return walk_pixels(image, image.width(), image.height(), width * (image.height() - 1), 1, -width);
}

template <class Value, int Channels>
Raster<Value, Channels> rotate_quarter_turns(const Raster<Value, Channels>& image, int turns) {
  const std::ptrdiff_t width = image.width();
  const std::ptrdiff_t height = image.height();
  switch (turns & 3) {
    case 1:
      return walk_pixels(image, height, width, width * (height - 1), -width, 1);
    case 2:
      return walk_pixels(image, width, height, width * height - 1, -1, -width);
    case 3:
      return walk_pixels(image, height, width, width - 1, width, -1);
    default:
      return image;
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define FORGERY_INSTANTIATE_FILTERS(Picture)                         \
  template Picture resize(const Picture&, int, int, Interpolation);  \
  template Picture gaussian_blur(const Picture&, double);            \
  template Picture gaussian_blur_with_kernel(const Picture&, int);   \
  template Picture crop(const Picture&, int, int, int, int, Border); \
  template Picture flip_horizontally(const Picture&);                \
  template Picture flip_vertically(const Picture&);                  \
  template Picture rotate_quarter_turns(const Picture&, int);
// NOLINTEND(bugprone-macro-parentheses)

FORGERY_INSTANTIATE_FILTERS(Image)
FORGERY_INSTANTIATE_FILTERS(GreyImage)
FORGERY_INSTANTIATE_FILTERS(ProbabilityMap)

}  // namespace forgery
