#pragma once

// A direct convolution, bound by multiply-adds. Each task stages a tile of all sources as [block][position][16 units].
// That one copy does the padding, the concatenation and GRN's scaling, and gives multiply() constant row offsets.

#include "cpu/product.hpp"
#include "cpu/reductions.hpp"

namespace forgery::cpu {
namespace {

constexpr int block_units = 16;
/// How much of a panel of weights is used at a time, so that it stays in the L1 cache.
constexpr int chunk_bytes = 32 << 10;

/// The packed form is [panel][tap][unit][vector].
template <class T>
void run(Backend& backend, const kernel::PackWeights<T>& k) {
  const int taps = k.size * k.size;
  const int depth = k.transposed ? k.outputs : k.input_count, width = k.transposed ? k.input_count : k.outputs;
  const int units = divide_up(depth, per_unit<T>);
  const Panels panels(width);
  if (k.packed == nullptr) {
    *k.bytes = sizeof(Vec) * panels.vectors * taps * units;
    return;
  }
  const auto pack = [&](int panel, int tap) {
    const int vectors = panels.width(panel), first = panels.first(panel) * lanes;
    Bits* to = static_cast<Bits*>(k.packed) + (Index{panels.first(panel)} * taps + tap * vectors) * units;
    const float* from = k.weight + (Index{k.transposed ? taps - 1 - tap : tap} * k.inputs + k.first_input) * k.outputs;
    if (!k.transposed) {
      for (int row = 0; row < depth; ++row) {
        for (int v = 0; v < vectors; ++v) {
          const int column = first + v * lanes, half = row % per_unit<T>;
          const Bits part = as_unit<T>(load(from + Index{row} * k.outputs + column, width - column), half);
          Bits& unit = to[row / per_unit<T> * vectors + v];
          unit = half == 0 ? part : unit | part;
        }
      }
      return;
    }
    for (int unit = 0; unit < units; unit += lanes) {
      for (int v = 0; v < vectors; ++v) {
        Bits square[lanes] = {};
        for (int lane = 0; lane < smaller(lanes, width - first - v * lanes); ++lane) {
          auto* values = reinterpret_cast<Operand<T>*>(square + lane);
          for (int row = unit * per_unit<T>; row < smaller(depth, (unit + lanes) * per_unit<T>); row += lanes, values += lanes) {
            const Vec x = load(from + Index{first + v * lanes + lane} * k.outputs + row, depth - row);
            store(values, per_unit<T> == 2 ? x : (Vec)as_unit<T>(x, 0));
          }
        }
        transpose(square);
        for (int i = 0; i < smaller(lanes, units - unit); ++i) to[(unit + i) * vectors + v] = square[i];
      }
    }
  };
  parallel_for(backend, Runs(panels.count * taps, Index{depth} * lanes * max_vectors), [&](Index first, Index end) {
    for (auto i = static_cast<int>(first); i < end; ++i) pack(i / taps, i % taps);
  });
}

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
    const int tiles = tiling_.count(), threads = thread_count(backend), parts = tiling_.per_image_count();
    // With too few tiles to share out evenly, threads split the output channels as well.
    const int groups = tiles % threads == 0 || tiles >= 8 * threads ? 1 : smaller(panels_.count, threads);
    if (k_.square_sums) squares_ = scratch<float>(Scratch::partials, Index{tiling_.extent.batch} * parts * k_.outputs);
    parallel_for(backend, tiles * groups, [&](int task) {
      const Tiling::Tile tile = tiling_[task / groups];
      const float* staged = stage(tile);
      const int group = task % groups;
      for (int panel = group * panels_.count / groups; panel < (group + 1) * panels_.count / groups; ++panel) {
        with_constant<1, max_vectors>(panels_.width(panel), [&](auto vectors) {
          compute<vectors.value>(tile, task / groups % parts, panels_.first(panel), staged);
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
    for_each_block([&](int block, int source, int c, int count) {
      auto* lines = reinterpret_cast<Operand<T>*>(staged + Index{block} * block_stride_);
      const Index channels = k_.in.channels[source];
      const auto copy = [&](int image, int position, int pixels, Index pixel) {
        const float* scale = k_.in.scale ? k_.in.scale + image * channels + c : nullptr;
        stage_lines(lines + position * block_channels, k_.in.sources[source] + pixel * channels + c, channels, pixels,
                    count, scale, scale ? k_.in.shift + c : nullptr);
      };
      const auto blank = [&](int position, int pixels) {
        Vec* zeros = reinterpret_cast<Vec*>(lines + position * block_channels);
        for (int i = 0; i < pixels * block_units / lanes; ++i) zeros[i] = in_register(Vec{});
      };
      tiling_.for_each_stretch(tile, tiling_.halo, copy, blank);
    });
    return staged;
  }

  static void stage_lines(Operand<T>* to, const T* from, Index stride, int pixels, int count, const float* scale,
                          const float* shift) {
    if (std::is_same_v<T, Operand<T>> && scale == nullptr) {
      for (int i = 0; i < pixels; ++i) copy_line(to + i * block_channels, from + i * stride, count * sizeof(T), 64);
      return;
    }
    for (int c = 0; c < count; c += lanes) {
      const Vec gain = scale ? load(scale + c, count - c) : splat(1), bias = scale ? load(shift + c, count - c) : Vec{};
      for (int i = 0; i < pixels; ++i) store(to + i * block_channels + c, load(from + i * stride + c, count - c) * gain + bias);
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
          Vec* kept = unfinished ? unfinished + i * per_image + position * Vectors : nullptr;
          multiply<T, Vectors, block_units>(staged + (i * tiling_.area() + position) * block_units, 1, chunk, end, weights,
                                            first ? bias : kept, first ? 0 : Vectors, last ? finished : kept);
          if (last) finish<Vectors>(finished, tile, tile.first_image + i, position, first_channel, squares);
        }
        for (int v = 0; last && k_.square_sums && v < Vectors; ++v) {
          const Index row = Index{tile.first_image + i} * tiling_.per_image_count() + part, c = first_channel + v * lanes;
          store(squares_ + row * k_.outputs + c, squares[v], k_.outputs - c);
        }
      }
      weights += units * Vectors;
    }
  }

  /// The epilogue of one register tile. Positions that fall in the halo's columns are dropped.
  template <int Vectors>
  void finish(const Vec* sums, const Tiling::Tile& tile, int image, int position, int first_channel, Vec* squares) const {
    const int pitch = tiling_.pitch();
    int y = position / pitch, x = position - y * pitch;
    for (int row = 0; row < tile_rows(Vectors) && y < tile.rows; row += pitch - x, x = 0, ++y) {
      const int pixels = smaller(tile_rows(Vectors) - row, tile.columns - x);
      const Index first = tiling_.pixel(image, tile.top + y, tile.left + x) * k_.outputs + first_channel;
      with_constant<0, 2>(static_cast<int>(k_.activation), [&](auto activation) {
        store_pixels<Vectors, static_cast<Activation>(activation.value)>(sums + row * Vectors, pixels, first,
                                                                         k_.outputs - first_channel, squares);
      });
    }
  }

  template <int Vectors, Activation Chosen>
  FORGERY_INLINE void store_pixels(const Vec* sums, int pixels, Index first, int channels, Vec* squares) const {
    const T* const addend = k_.addend;
    T *const before = k_.before_activation, *const out = k_.out;
    const Index stride = k_.outputs;
    Vec totals[Vectors] = {};
    for (int pixel = 0; pixel < pixels; ++pixel, first += stride) {
      FORGERY_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const int count = v + 1 < Vectors ? lanes : channels - v * lanes;
        Vec x = *sums++;
        if (addend) x += load(addend + first + v * lanes, count);
        if (before) store(before + first + v * lanes, x, count);
        x = activate<Math<T>>(Chosen, x);
        totals[v] += x * x;
        store(out + first + v * lanes, x, count);
      }
    }
    for (int v = 0; v < Vectors; ++v) squares[v] += totals[v];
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
  Convolution<T>(k).run(backend);
}

}  // namespace
}  // namespace forgery::cpu
