#pragma once

// Winograd's minimal filtering: a 4x4 patch of a 3x3 convolution from 36 products per pair of channels, not 144.
// Filter and input are evaluated as polynomials at 0, ±a, ±b and infinity, multiplied there, and interpolated.

#include "cpu/vector.hpp"

namespace forgery::cpu {
namespace {
namespace winograd {

constexpr int patch_side = 4, points = 6, products = points * points;

/// The transforms amplify rounding too much for bf16. With few channels they cost more than they save, and the widest
/// layers would only be reading four times the weights.
template <class T>
constexpr bool suits(int size, Index inputs, Index outputs) {
  return std::is_same_v<T, float> && size == 3 && inputs >= 8 && outputs >= 8 && inputs * outputs <= 512 * 512;
}

// Points this close to 1 keep all coefficients of a like size, and so the rounding small.
constexpr float a = 0.75F, b = 1.5F, aa = a * a, bb = b * b;
/// One over the product of each finite point's distances to the others.
constexpr float share_0 = 1 / (aa * bb), share_a = 1 / (2 * aa * (aa - bb)), share_b = 1 / (2 * bb * (bb - aa));

FORGERY_INLINE void evaluate_input(const Vec (&x)[6], Vec (&y)[6]) {
  const Vec even_a = x[4] - bb * x[2], odd_a = x[3] - bb * x[1], even_b = x[4] - aa * x[2], odd_b = x[3] - aa * x[1];
  y[0] = x[4] - (aa + bb) * x[2] + aa * bb * x[0];
  y[1] = even_a + a * odd_a, y[2] = even_a - a * odd_a;
  y[3] = even_b + b * odd_b, y[4] = even_b - b * odd_b;
  y[5] = x[5] - (aa + bb) * x[3] + aa * bb * x[1];
}

FORGERY_INLINE void evaluate_filter(const Vec (&x)[3], Vec (&y)[6]) {
  const Vec even_a = (x[0] + aa * x[2]) * share_a, even_b = (x[0] + bb * x[2]) * share_b;
  y[0] = x[0] * share_0;
  y[1] = even_a + a * share_a * x[1], y[2] = even_a - a * share_a * x[1];
  y[3] = even_b + b * share_b * x[1], y[4] = even_b - b * share_b * x[1];
  y[5] = x[2];
}

FORGERY_INLINE void interpolate_output(const Vec (&x)[6], Vec (&y)[4]) {
  const Vec even_a = x[1] + x[2], odd_a = x[1] - x[2], even_b = x[3] + x[4], odd_b = x[3] - x[4];
  y[0] = x[0] + even_a + even_b;
  y[1] = a * odd_a + b * odd_b;
  y[2] = aa * even_a + bb * even_b;
  y[3] = x[5] + aa * a * odd_a + bb * b * odd_b;
}

/// The transpose of interpolate_output().
FORGERY_INLINE void evaluate_gradient(const Vec (&x)[4], Vec (&y)[6]) {
  const Vec even_a = x[0] + aa * x[2], odd_a = x[1] + aa * x[3], even_b = x[0] + bb * x[2], odd_b = x[1] + bb * x[3];
  y[0] = x[0];
  y[1] = even_a + a * odd_a, y[2] = even_a - a * odd_a;
  y[3] = even_b + b * odd_b, y[4] = even_b - b * odd_b;
  y[5] = x[3];
}

/// The transpose of evaluate_filter().
FORGERY_INLINE void interpolate_filter(const Vec (&x)[6], Vec (&y)[3]) {
  const Vec even_a = (x[1] + x[2]) * share_a, even_b = (x[3] + x[4]) * share_b;
  y[0] = x[0] * share_0 + even_a + even_b;
  y[1] = (x[1] - x[2]) * (a * share_a) + (x[3] - x[4]) * (b * share_b);
  y[2] = x[5] + aa * even_a + bb * even_b;
}

/// Applies one of those along both axes of a square, from `read(row, column)` to `write(row, column, value)`.
template <int From, int To, void (*Along)(const Vec (&)[From], Vec (&)[To]), class Read, class Write>
FORGERY_INLINE void transform(const Read& read, const Write& write) {
  Vec across[From][To], in[From], out[To];
  for (int row = 0; row < From; ++row) {
    FORGERY_UNROLL
    for (int column = 0; column < From; ++column) in[column] = in_register(read(row, column));
    Along(in, across[row]);
  }
  for (int column = 0; column < To; ++column) {
    FORGERY_UNROLL
    for (int row = 0; row < From; ++row) in[row] = in_register(across[row][column]);
    Along(in, out);
    FORGERY_UNROLL
    for (int row = 0; row < To; ++row) write(row, column, out[row]);
  }
}

/// A batch of maps as a run of patches, row by row.
struct Patches {
  kernel::Extent extent;
  int down, across, count;

  struct Patch {
    int top, left;
    Index pixel;
  };

  explicit Patches(kernel::Extent map)
      : extent(map),
        down(divide_up(map.height, patch_side)),
        across(divide_up(map.width, patch_side)),
        count(map.batch * down * across) {}

  Patch operator[](int index) const {
    const int row = index / across, top = row % down * patch_side, left = index % across * patch_side;
    return {top, left, (Index{row / down} * extent.height + top) * extent.width + left};
  }
};

/// Some channels of a map.
struct Channels {
  const float* first;
  Index stride;
  int count;
};

/// Where evaluated patches go: [product][block of 16 channels][patch][16], with these strides in floats.
struct Layout {
  Index product, block, patch;

  /// The last register tile may read past the end; an odd number of lines spreads products over the cache's sets.
  static Index odd_lines(Index floats) { return (divide_up<Index>(floats, 16) | 1) * 16; }
};

/// Evaluates the squares of `Side` pixels around patches `first` to `end` - 1, with zeros outside the map.
template <int Side, void (*Along)(const Vec (&)[Side], Vec (&)[points])>
void evaluate_patches(const Patches& patches, int first, int end, const Channels in, float* to, const Layout layout) {
  constexpr int margin = (Side - patch_side) / 2;
  const auto [batch, height, width] = patches.extent;
  const Index row_stride = width * in.stride;
  for (int index = first; index < end; ++index, to += layout.patch) {
    const auto [top, left, pixel] = patches[index];
    const bool inside =
        top >= margin && left >= margin && top + Side - margin <= height && left + Side - margin <= width;
    const Index corner = pixel * in.stride - margin * (row_stride + in.stride);
    for (int c = 0; c < in.count; c += lanes) {
      Vec border[Side * Side];
      const float* from = reinterpret_cast<const float*>(border);
      Index down = Side * lanes, right = lanes;
      if (inside && c + lanes <= in.count) [[likely]] {
        from = in.first + corner + c, down = row_stride, right = in.stride;
      } else {
        for (Vec& value : border) value = Vec{};
        for (int y = larger(0, margin - top); y < smaller(Side, height + margin - top); ++y) {
          for (int x = larger(0, margin - left); x < smaller(Side, width + margin - left); ++x) {
            border[y * Side + x] = load(in.first + (corner + y * row_stride + x * in.stride + c), in.count - c);
          }
        }
      }
      float* const line = to + c / 16 * layout.block + c % 16;
      transform<Side, points, Along>(
          [&](int y, int x) FORGERY_INLINE_LAMBDA { return load(from + y * down + x * right); },
          [&](int y, int x, Vec value)
              FORGERY_INLINE_LAMBDA { store(line + (y * points + x) * layout.product, value); });
    }
  }
}

}  // namespace winograd
}  // namespace
}  // namespace forgery::cpu
