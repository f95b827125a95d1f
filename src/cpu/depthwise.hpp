#pragma once

// Bound by multiply-adds, 49 to a value. One vector of channels of a tile is widened into the L1 cache with its
// halo, so the inner loop has no borders, and each value that it loads feeds up to seven sums.

#include "cpu/layer_norm.hpp"

namespace forgery::cpu {
namespace {

constexpr int window = kernel::depthwise_size;
constexpr int strip_width = 8;

struct DepthwiseTile {
  static constexpr int max_rows = 16, max_columns = 16, pitch = max_columns + window - 1;

  kernel::Extent extent;
  int image, top, left, rows, columns;

  static int rows_of(kernel::Extent e) { return e.height > 32 ? max_rows : max_rows / 2; }
  static Index count(kernel::Extent e) {
    return Index{e.batch} * divide_up(e.height, rows_of(e)) * divide_up(e.width, max_columns);
  }

  DepthwiseTile(kernel::Extent e, Index index) : extent(e) {
    const int across = divide_up(e.width, max_columns), down = divide_up(e.height, rows_of(e));
    image = static_cast<int>(index / across / down);
    top = static_cast<int>(index / across % down) * rows_of(e);
    left = static_cast<int>(index % across) * max_columns;
    rows = smaller(rows_of(e), e.height - top);
    columns = smaller(max_columns, e.width - left);
  }

  Index pixel(int y, int x) const { return (Index{image} * extent.height + top + y) * extent.width + left + x; }

  /// Copies channels from `c` on to `to`, with `halo` pixels around the tile and zeros outside the map.
  template <class T>
  void stage(const T* in, int channels, int c, int halo, Vec* to) const {
    const int first = larger(-halo, -left), end = smaller(columns + halo, extent.width - left);
    const int padded_end = round_up(columns, strip_width) + halo;
    for (int y = -halo; y < rows + halo; ++y, to += pitch) {
      int x = -halo;
      if (top + y >= 0 && top + y < extent.height) {
        const T* from = in + pixel(y, first) * channels + c;
        for (; x < first; ++x) to[x + halo] = Vec{};
        for (; x < end; ++x, from += channels) to[x + halo] = load(from, channels - c);
      }
      for (; x < padded_end; ++x) to[x + halo] = Vec{};
    }
  }
};

using StagedTile = Vec[(DepthwiseTile::max_rows + window - 1) * DepthwiseTile::pitch];

FORGERY_INLINE void convolve_strip(const Vec* in, const Vec* weights, Vec (&sums)[strip_width]) {
#pragma GCC unroll 1
  for (int row = 0; row < window; ++row, in += DepthwiseTile::pitch, weights += window) {
    FORGERY_UNROLL
    for (int x = 0; x < strip_width + window - 1; ++x) {
      const Vec value = in_register(in[x]);
      FORGERY_UNROLL
      for (int tap = 0; tap < window; ++tap) {
        if (x >= tap && x - tap < strip_width) sums[x - tap] += value * weights[tap];
      }
    }
  }
}

template <class T>
void depthwise_tile(const kernel::Depthwise<T> k, const DepthwiseTile tile) {
  const int vectors = divide_up(k.channels, lanes);
  Vec* kept = k.norm_weight ? scratch<Vec>(Scratch::sums, tile.rows * tile.columns * vectors) : nullptr;
  T* plain = k.norm_weight ? k.before_norm : k.out;
  StagedTile staged;
  Vec weights[window * window];
  for (int c = 0; c < k.channels; c += lanes) {
    const int count = k.channels - c;
    for (int tap = 0; tap < window * window; ++tap) {
      weights[k.flipped ? window * window - 1 - tap : tap] = load(k.weight + tap * k.channels + c, count);
    }
    const Vec bias = k.bias ? load(k.bias + c, count) : Vec{};
    tile.stage(k.in, k.channels, c, window / 2, staged);
    for (int y = 0; y < tile.rows; ++y) {
      if (c == 0)
        prefetch<2>(k.in + tile.pixel(y + window / 2, tile.columns + window / 2) * k.channels,
                    tile.columns * k.channels);
      for (int left = 0; left < tile.columns; left += strip_width) {
        Vec sums[strip_width];
        for (Vec& sum : sums) sum = bias;
        convolve_strip(staged + y * DepthwiseTile::pitch + left, weights, sums);
        FORGERY_UNROLL
        for (int x = 0; x < strip_width; ++x) {
          if (left + x >= tile.columns) break;
          const Index i = tile.pixel(y, left + x) * k.channels + c;
          if (k.addend) sums[x] += load(k.addend + i, count);
          if (plain) store(plain + i, sums[x], count);
          if (kept) kept[(y * tile.columns + left + x) * vectors + c / lanes] = sums[x];
        }
      }
    }
  }
  for (int y = 0; kept && y < tile.rows; ++y) {
    normalize_pixels(reinterpret_cast<const float*>(kept + y * tile.columns * vectors), vectors * lanes, tile.columns,
                     k.channels, k.norm_weight, k.norm_bias, k.out + tile.pixel(y, 0) * k.channels);
  }
}

template <class T>
void run(Backend& backend, const kernel::Depthwise<T>& k) {
  parallel_for(backend, DepthwiseTile::count(k.extent), [&](int tile) { depthwise_tile(k, {k.extent, tile}); });
}

/// Adds to the sums of one row of taps.
FORGERY_INLINE void correlate_tile(const DepthwiseTile& tile, const Vec* in, const Vec* gradient, Vec* totals) {
  Vec sums[window] = {};
  for (int y = 0; y < tile.rows; ++y) {
    for (int left = 0; left < tile.columns; left += strip_width) {
      const int first = y * DepthwiseTile::pitch + left;
      FORGERY_UNROLL
      for (int x = 0; x < strip_width; ++x) {
        FORGERY_UNROLL
        for (int tap = 0; tap < window; ++tap) sums[tap] += in[first + x + tap] * gradient[first + x];
      }
    }
  }
  for (int tap = 0; tap < window; ++tap) totals[tap] += sums[tap];
}

template <class T>
void run(Backend& backend, const kernel::DepthwiseWeightGradient<T>& k) {
  const Runs runs(DepthwiseTile::count(k.extent), 64 * lanes, 1, 16);
  const int vectors = divide_up(k.channels, lanes);
  const Index size = window * window * k.channels;
  // The last row is the gradient so far, so that one sum over rows finishes the job.
  float* partials = scratch<float>(Scratch::partials, (runs.count + 1) * size);
  __builtin_memcpy(partials + runs.count * size, k.weight_gradient, size * sizeof(float));
  parallel_for(backend, runs.count * vectors, [&](int task) {
    const int run = task / vectors, c = task % vectors * lanes;
    StagedTile in, gradient;
    Vec totals[window * window] = {};
    for (Index index = runs.first(run); index < runs.end(run); ++index) {
      const DepthwiseTile tile(k.extent, index);
      tile.stage(k.in, k.channels, c, window / 2, in);
      tile.stage(k.gradient, k.channels, c, 0, gradient);
      for (int row = 0; row < window; ++row) {
        correlate_tile(tile, in + row * DepthwiseTile::pitch, gradient, totals + row * window);
      }
    }
    for (int tap = 0; tap < window * window; ++tap) {
      store(partials + run * size + tap * k.channels + c, totals[tap], k.channels - c);
    }
  });
  sum_rows(partials, runs.count + 1, size, k.weight_gradient);
}

}  // namespace
}  // namespace forgery::cpu
