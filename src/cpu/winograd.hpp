#pragma once

// Winograd's minimal filtering. Filter and input are evaluated as polynomials at a few points, multiplied there, and
// interpolated, which gives a patch of a 3x3 convolution from fewer products per pair of channels.

#include "cpu/product.hpp"

namespace forgery::cpu {
namespace {
namespace winograd {

/// 36 products for 144, at 0, ±a, ±b and infinity.
struct FourByFour {
  static constexpr int patch_side = 4, points = 6, least_channels = 8;

  // Points this close to 1 keep all coefficients of a like size, and so the rounding small.
  static constexpr float a = 0.75F, b = 1.5F, aa = a * a, bb = b * b;
  /// One over the product of each finite point's distances to the others.
  static constexpr float share_0 = 1 / (aa * bb), share_a = 1 / (2 * aa * (aa - bb)),
                         share_b = 1 / (2 * bb * (bb - aa));

  static FORGERY_INLINE void evaluate_input(const Vec (&x)[6], Vec (&y)[6]) {
    const Vec even_a = x[4] - bb * x[2], odd_a = x[3] - bb * x[1], even_b = x[4] - aa * x[2], odd_b = x[3] - aa * x[1];
    y[0] = x[4] - (aa + bb) * x[2] + aa * bb * x[0];
    y[1] = even_a + a * odd_a, y[2] = even_a - a * odd_a;
    y[3] = even_b + b * odd_b, y[4] = even_b - b * odd_b;
    y[5] = x[5] - (aa + bb) * x[3] + aa * bb * x[1];
  }

  static FORGERY_INLINE void evaluate_filter(const Vec (&x)[3], Vec (&y)[6]) {
    const Vec even_a = (x[0] + aa * x[2]) * share_a, even_b = (x[0] + bb * x[2]) * share_b;
    y[0] = x[0] * share_0;
    y[1] = even_a + a * share_a * x[1], y[2] = even_a - a * share_a * x[1];
    y[3] = even_b + b * share_b * x[1], y[4] = even_b - b * share_b * x[1];
    y[5] = x[2];
  }

  static FORGERY_INLINE void interpolate_output(const Vec (&x)[6], Vec (&y)[4]) {
    const Vec even_a = x[1] + x[2], odd_a = x[1] - x[2], even_b = x[3] + x[4], odd_b = x[3] - x[4];
    y[0] = x[0] + even_a + even_b;
    y[1] = a * odd_a + b * odd_b;
    y[2] = aa * even_a + bb * even_b;
    y[3] = x[5] + aa * a * odd_a + bb * b * odd_b;
  }

  /// The transpose of interpolate_output().
  static FORGERY_INLINE void evaluate_gradient(const Vec (&x)[4], Vec (&y)[6]) {
    const Vec even_a = x[0] + aa * x[2], odd_a = x[1] + aa * x[3], even_b = x[0] + bb * x[2], odd_b = x[1] + bb * x[3];
    y[0] = x[0];
    y[1] = even_a + a * odd_a, y[2] = even_a - a * odd_a;
    y[3] = even_b + b * odd_b, y[4] = even_b - b * odd_b;
    y[5] = x[3];
  }

  /// The transpose of evaluate_filter().
  static FORGERY_INLINE void interpolate_filter(const Vec (&x)[6], Vec (&y)[3]) {
    const Vec even_a = (x[1] + x[2]) * share_a, even_b = (x[3] + x[4]) * share_b;
    y[0] = x[0] * share_0 + even_a + even_b;
    y[1] = (x[1] - x[2]) * (a * share_a) + (x[3] - x[4]) * (b * share_b);
    y[2] = x[5] + aa * even_a + bb * even_b;
  }
};

/// 16 products for 36, at 0, ±1 and infinity. The larger patch would amplify rounding too much for pairs of bf16.
struct TwoByTwo {
  static constexpr int patch_side = 2, points = 4, least_channels = 32;

  static FORGERY_INLINE void evaluate_input(const Vec (&x)[4], Vec (&y)[4]) {
    y[0] = x[0] - x[2], y[1] = x[1] + x[2], y[2] = x[2] - x[1], y[3] = x[3] - x[1];
  }
  static FORGERY_INLINE void evaluate_filter(const Vec (&x)[3], Vec (&y)[4]) {
    y[0] = x[0], y[1] = (x[0] + x[2] + x[1]) * 0.5F, y[2] = (x[0] + x[2] - x[1]) * 0.5F, y[3] = x[2];
  }
  static FORGERY_INLINE void interpolate_output(const Vec (&x)[4], Vec (&y)[2]) {
    y[0] = x[0] + x[1] + x[2], y[1] = x[1] - x[2] + x[3];
  }
};

template <class T>
using Scheme = std::conditional_t<std::is_same_v<T, float>, FourByFour, TwoByTwo>;

/// Without dot products of bf16, that type only saves memory, and is not worth a second set of kernels.
template <class T>
constexpr bool serves = std::is_same_v<T, Operand<T>>;

/// With few channels the transforms cost more than they save, and the widest layers would only be reading more weights.
template <class T>
constexpr bool suits(int size, Index inputs, Index outputs) {
  return serves<T> && size == 3 && smaller(inputs, outputs) >= Scheme<T>::least_channels &&
         inputs * outputs <= 512 * 512;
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

struct Patch {
  int top, left;
  Index pixel;
};

/// A batch of maps as a run of patches, row by row.
template <class T>
struct Patches {
  static constexpr int patch_side = Scheme<T>::patch_side;

  kernel::Extent extent;
  int down, across, count;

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
template <class T>
struct Channels {
  const T* first;
  Index stride;
  int count;
};

/// Where evaluated patches go: [product][block of 16 units][patch][16], with these strides in units.
struct Layout {
  Index product, block, patch;

  /// The last register tile may read past the end; an odd number of lines spreads products over the cache's sets.
  static Index odd_lines(Index floats) { return (divide_up<Index>(floats, 16) | 1) * 16; }
};

/// Evaluates the squares of `Side` pixels around patches `first` to `end` - 1, with zeros outside the map.
template <int Side, auto Along, class T>
void evaluate_patches(const Patches<T>& patches, int first, int end, const Channels<T> in, float* to,
                      const Layout layout) {
  constexpr int points = Scheme<T>::points, margin = (Side - Scheme<T>::patch_side) / 2, block = 16 * per_unit<T>;
  const auto [batch, height, width] = patches.extent;
  const Index row_stride = width * in.stride;
  for (int index = first; index < end; ++index, to += layout.patch) {
    const auto [top, left, pixel] = patches[index];
    const bool inside =
        top >= margin && left >= margin && top + Side - margin <= height && left + Side - margin <= width;
    const Index corner = pixel * in.stride - margin * (row_stride + in.stride);
    for (int c = 0; c < in.count; c += lanes) {
      alignas(Vec) T border[Side * Side * lanes];
      const T* from = border;
      Index down = Side * lanes, right = lanes;
      if (inside && c + lanes <= in.count) [[likely]] {
        from = in.first + corner + c, down = row_stride, right = in.stride;
      } else {
        for (int i = 0; i < Side * Side; ++i) store(border + i * lanes, Vec{});
        for (int y = larger(0, margin - top); y < smaller(Side, height + margin - top); ++y) {
          for (int x = larger(0, margin - left); x < smaller(Side, width + margin - left); ++x) {
            store(border + (y * Side + x) * lanes,
                  load(in.first + (corner + y * row_stride + x * in.stride + c), in.count - c));
          }
        }
      }
      T* const line = reinterpret_cast<T*>(to + c / block * layout.block) + c % block;
      transform<Side, points, Along>(
          [&](int y, int x) FORGERY_INLINE_LAMBDA { return load(from + y * down + x * right); },
          [&](int y, int x, Vec value)
              FORGERY_INLINE_LAMBDA { store(line + (y * points + x) * layout.product * per_unit<T>, value); });
    }
  }
}

}  // namespace winograd
}  // namespace
}  // namespace forgery::cpu
