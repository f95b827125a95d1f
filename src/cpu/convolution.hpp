#pragma once

// A direct convolution, bound by multiply-adds. Each task stages a tile of all sources as [block][position][16 units].
// That one copy does the padding, the concatenation and GRN's scaling, and gives multiply() constant row offsets.

#include "cpu/reductions.hpp"
#include "cpu/winograd_convolution.hpp"

namespace forgery::cpu {
namespace {

constexpr int block_units = 16;
/// How much of a panel of weights is used at a time, so that it stays in the L1 cache.
constexpr int chunk_bytes = 32 << 10;

template <class T>
class Convolution {
public:
  explicit Convolution(const kernel::Conv<T>& launch)
      : k_(launch),
        blocks_(count_blocks(launch.in)),
        tiling_(k_.in.extent, k_.in.size, wanted_positions(), k_.in.scale || k_.square_sums),
        panels_(k_.outputs),
        // The last register tile may read past the end; an odd number of lines spreads blocks over the cache's sets.
        block_stride_(((tiling_.images * tiling_.area() + max_tile_rows) | 1) * block_units) {
    Segment* next = segments_ = scratch<Segment>(Scratch::plan, k_.in.size * k_.in.size * blocks_);
    for (int tap = 0; tap < k_.in.size * k_.in.size; ++tap) {
      const int shift = (tap / k_.in.size * tiling_.pitch() + tap % k_.in.size) * block_units;
      for_each_block([&](int block, int, int, int count) {
        *next++ = {block * block_stride_ + shift, divide_up(count, per_unit<T>)};
        units_ += next[-1].steps;
      });
    }
    segments_end_ = next;
  }

  void run(Backend& backend) {
    const int parts = tiling_.per_image_count();
    if (k_.square_sums) squares_ = scratch<float>(Scratch::partials, Index{tiling_.extent.batch} * parts * k_.outputs);
    share_panels(backend, tiling_.count(), panels_, [&](int index, int first_panel, int end_panel) {
      const Tiling::Tile tile = tiling_[index];
      const float* staged = stage(tile);
      for (int panel = first_panel; panel < end_panel; ++panel) {
        with_constant<1, max_vectors>(panels_.width(panel), [&](auto vectors) {
          compute<vectors.value>(tile, index % parts, panels_.first(panel), staged);
        });
      }
    });
    for (Index image = 0; k_.square_sums && image < tiling_.extent.batch; ++image) {
      sum_rows(squares_ + image * parts * k_.outputs, parts, k_.outputs, k_.square_sums + image * k_.outputs);
    }
  }

private:
  static constexpr int block_channels = block_units * per_unit<T>;

  static int count_blocks(const kernel::ConvInput<T>& in) {
    int blocks = 0;
    for (int source = 0; source < in.source_count; ++source) blocks += divide_up(in.channels[source], block_channels);
    return blocks;
  }

  /// Larger windows take larger tiles, to spend less on halos, as long as the staged tile fits the L2 cache.
  int wanted_positions() const { return k_.in.size == 1 ? 144 : larger(144, smaller(544, 4096 / blocks_)); }

  /// Calls `visit(block, source, first_channel, channel_count)`.
  template <class Visit>
  FORGERY_INLINE void for_each_block(Visit visit) const {
    for (int source = 0, block = 0; source < k_.in.source_count; ++source) {
      for (int c = 0; c < k_.in.channels[source]; c += block_channels) {
        visit(block++, source, c, smaller(block_channels, k_.in.channels[source] - c));
      }
    }
  }

  const float* stage(const Tiling::Tile& tile) const {
    float* staged = scratch<float>(Scratch::input, Index{blocks_} * block_stride_);
    for (int i = 0; i < tile.images; ++i) {
      for (int row = 0; row < tile.rows + 2 * tiling_.halo; ++row) {
        const auto [first, end, pixel] = tiling_.stretch(tile, tiling_.halo, i, row);
        float* lines = staged + (i * tiling_.area() + row * tiling_.pitch()) * block_units;
        for (int x = 0; x < first; ++x) blank(lines + x * block_units);
        for (int x = end; tiling_.halo > 0 && x < tiling_.pitch(); ++x) blank(lines + x * block_units);
        for (int source = 0; source < k_.in.source_count; ++source) {
          const int channels = k_.in.channels[source];
          const float* scale = k_.in.scale ? k_.in.scale + Index{tile.first_image + i} * channels : nullptr;
          stage_pixels(lines + first * block_units, k_.in.sources[source] + pixel * channels, end - first, channels,
                       scale);
          lines += divide_up(channels, block_channels) * block_stride_;
        }
      }
    }
    return staged;
  }

  void blank(float* line) const {
    for (int block = 0; block < blocks_; ++block) __builtin_memset(line + block * block_stride_, 0, 64);
  }

  void stage_pixels(float* lines, const T* from, int pixels, int channels, const float* scale) const {
    const Index block_stride = block_stride_;
    const float* const shift = k_.in.shift;
    for (int i = 0; i < pixels; ++i, from += channels, lines += block_units) {
      read_ahead(from, channels);
      if (std::is_same_v<T, Operand<T>> && scale == nullptr) {
        float* line = lines;
        int c = 0;
        for (; c + block_channels <= channels; c += block_channels, line += block_stride)
          __builtin_memcpy(line, from + c, 64);
        if (c < channels) copy_line(line, from + c, (channels - c) * sizeof(T), 64);
        continue;
      }
      for_each_vector(channels, [&](std::size_t c, Index count) FORGERY_INLINE_LAMBDA {
        Vec x = load(from + c, count);
        if (scale) x = x * load(scale + c, count) + load(shift + c, count);
        store(reinterpret_cast<Operand<T>*>(lines + c / block_channels * block_stride) + c % block_channels, x);
      });
    }
  }

  /// One panel of outputs for one tile, which is the `part`-th of its image.
  template <int Vectors>
  void compute(const Tiling::Tile& tile, int part, int first_vector, const float* staged) const {
    constexpr int rows = tile_rows(Vectors);
    const int positions = tiling_.positions(tile), first_channel = first_vector * lanes;
    Vec bias[Vectors], finished[rows * Vectors];
    for (int v = 0; v < Vectors; ++v) {
      const int c = first_channel + v * lanes;
      bias[v] = k_.bias ? load(k_.bias + c, k_.outputs - c) : Vec{};
    }
    const int chunk_units = divide_up(units_, divide_up<int>(units_ * Vectors * sizeof(Vec), chunk_bytes));
    const int per_image = round_up(positions, rows) * Vectors;
    Vec* unfinished = chunk_units < units_ ? scratch<Vec>(Scratch::sums, tile.images * per_image) : nullptr;
    const Vec* weights = static_cast<const Vec*>(k_.packed) + Index{first_vector} * units_;
    for (const Segment *chunk = segments_, *end = chunk; chunk != segments_end_; chunk = end) {
      int units = 0;
      while (end != segments_end_ && units < chunk_units) units += (end++)->steps;
      const bool first = chunk == segments_, last = end == segments_end_;
      for (int i = 0; i < tile.images; ++i) {
        Vec squares[Vectors] = {};
        for (int position = 0; position < positions; position += rows) {
          if (k_.in.size == 1 && first && first_vector == 0) look_ahead(tile, i, position, rows);
          Vec* kept = unfinished ? unfinished + i * per_image + position * Vectors : nullptr;
          multiply<T, Vectors, block_units>(staged + (i * tiling_.area() + position) * block_units, 1, chunk, end,
                                            weights, first ? bias : kept, first ? 0 : Vectors, last ? finished : kept);
          if (last) finish<Vectors>(finished, tile, tile.first_image + i, position, first_channel, squares);
        }
        for (int v = 0; last && k_.square_sums && v < Vectors; ++v) {
          const Index row = Index{tile.first_image + i} * tiling_.per_image_count() + part,
                      c = first_channel + v * lanes;
          store(squares_ + row * k_.outputs + c, squares[v], k_.outputs - c);
        }
      }
      weights += units * Vectors;
    }
  }

  /// A 1x1 convolution has few products to a value, so it fetches during them: this tile's addend, and the next's
  /// input.
  void look_ahead(const Tiling::Tile& tile, int i, int position, int rows) const {
    const Index pixel = tiling_.pixel(tile.first_image + i, 0, tile.left + position);
    if (k_.addend) prefetch(k_.addend + pixel * k_.outputs, rows * k_.outputs);
    for (int source = 0; source < k_.in.source_count; ++source) {
      const int channels = k_.in.channels[source];
      prefetch<2>(k_.in.sources[source] + (pixel + tile.images * tile.columns) * channels, rows * channels);
    }
  }

  /// The epilogue of one register tile. Positions that fall in the halo's columns are dropped.
  template <int Vectors>
  void finish(const Vec* sums, const Tiling::Tile& tile, int image, int position, int first_channel,
              Vec* squares) const {
    const int pitch = tiling_.pitch();
    int y = position / pitch, x = position - y * pitch;
    for (int row = 0; row < tile_rows(Vectors) && y < tile.rows; row += pitch - x, x = 0, ++y) {
      const int pixels = smaller(tile_rows(Vectors) - row, tile.columns - x);
      finish_pixels<Vectors>(k_, sums + row * Vectors, tiling_.pixel(image, tile.top + y, tile.left + x), pixels,
                             first_channel, squares);
    }
  }

  const kernel::Conv<T> k_;
  const int blocks_;
  const Tiling tiling_;
  const Panels panels_;
  const int block_stride_;
  Segment *segments_ = nullptr, *segments_end_ = nullptr;
  int units_ = 0;
  float* squares_ = nullptr;
};

template <class T>
void run(Backend& backend, const kernel::Conv<T>& k) {
  if constexpr (winograd::serves<T>) {
    if (winograd::suits(k.in, k.outputs)) return winograd::Convolution(k).run(backend);
  }
  Convolution<T>(k).run(backend);
}

}  // namespace
}  // namespace forgery::cpu
