#pragma once

// A convolution's weight gradient: the same register tile, with input channels as its rows and pixels summed over.
// Where a unit holds two values, they come from the same position of two tiles, so taps are still plain offsets.

#include "cpu/reductions.hpp"
#include "cpu/winograd_convolution.hpp"

namespace forgery::cpu {
namespace {

template <class T>
class WeightGradient {
public:
  explicit WeightGradient(const kernel::ConvWeightGradient<T>& launch)
      : k_(launch),
        tiling_(k_.in.extent, k_.in.size, k_.in.size == 1 ? 128 : 280, k_.in.scale != nullptr),
        panels_(k_.outputs) {
    for (int source = 0; source < k_.in.source_count; inputs_ += k_.in.channels[source++]) {
      // An odd number of cache lines, to use all of the cache's sets.
      input_stride_ = (divide_up(inputs_ + round_up(k_.in.channels[source], lanes), 16) | 1) * 16;
    }
  }

  int passes() const { return divide_up(tiling_.count(), per_unit<T>); }

  void add(int pass, int first_panel, int end_panel, float* total) const {
    add_tiles(pass * per_unit<T>, first_panel, end_panel, total);
  }

private:
  /// Channels of a map, and where they go.
  struct Columns {
    const T* from;
    Index from_stride;
    int count;
    float* to;
    Index to_stride;
    const float *scale, *shift;
  };

  /// Stages a tile, or two in the halves of each unit, with zeros for whatever lies outside them or the map.
  /// Whole vectors are stored, so up to one vector past `k.count` is overwritten.
  void stage(int first_tile, int margin, const Columns k) const {
    constexpr int halves = per_unit<T>;
    Tiling::Tile tiles[halves] = {};
    for (int half = 0; half < smaller(halves, tiling_.count() - first_tile); ++half)
      tiles[half] = tiling_[first_tile + half];
    for (int i = 0; i < tiling_.images; ++i) {
      for (int row = 0; row < tiling_.rows + 2 * margin; ++row) {
        Tiling::Stretch stretches[halves];
        for (int half = 0; half < halves; ++half) stretches[half] = tiling_.stretch(tiles[half], margin, i, row);
        float* to = k.to + (i * tiling_.area() + row * tiling_.pitch()) * k.to_stride;
        for (int x = 0, pitch = tiling_.pitch(); x < pitch; ++x, to += k.to_stride) {
          const T* from[halves];
          for (int half = 0; half < halves; ++half) {
            const auto [first, end, pixel] = stretches[half];
            from[half] = x >= first && x < end ? k.from + (pixel + x - first) * k.from_stride : nullptr;
            if (from[half]) prefetch(from[half] + 16 * k.from_stride, k.count);
          }
          for_each_vector(k.count, [&](Index c, Index count) FORGERY_INLINE_LAMBDA {
            Bits unit{};
            for (int half = 0; half < halves; ++half) {
              if (from[half] == nullptr) continue;
              Vec value = load(from[half] + c, count);
              if (k.scale) {
                const float* scale = k.scale + (tiles[half].first_image + i) * k.from_stride;
                value = rounded_as<T>(value * load(scale + c, count) + load(k.shift + c, count));
              }
              unit |= in_half<T>(value, half);
            }
            store(to + c, (Vec)unit);
          });
        }
      }
    }
  }

  void add_tiles(int first_tile, int first_panel, int end_panel, float* total) const {
    const Index positions = Index{tiling_.images} * tiling_.area();
    float* staged = scratch<float>(Scratch::input, positions * input_stride_ + max_tile_rows);
    for (int source = 0, first = 0; source < k_.in.source_count; first += k_.in.channels[source++]) {
      const int channels = k_.in.channels[source];
      stage(first_tile, tiling_.halo,
            {k_.in.sources[source], channels, channels, staged + first, input_stride_, k_.in.scale, k_.in.shift});
    }
    for (int panel = first_panel; panel < end_panel; ++panel) {
      const int first = panels_.first(panel) * lanes, width = panels_.width(panel) * lanes;
      float* gradient = scratch<float>(Scratch::second_input, positions * width);
      stage(first_tile, 0, {k_.gradient + first, k_.outputs, smaller(width, k_.outputs - first), gradient, width});
      with_constant<1, max_vectors>(panels_.width(panel), [&](auto vectors) {
        add_panel<vectors.value>(staged, reinterpret_cast<const Vec*>(gradient), first, total);
      });
    }
  }

  template <int Vectors>
  void add_panel(const float* staged, const Vec* gradient, int first_output, float* total) const {
    constexpr int rows = tile_rows(Vectors);
    const Vec zeros[Vectors] = {};
    const int positions = (tiling_.rows - 1) * tiling_.pitch() + tiling_.columns;
    const Index outputs = k_.outputs;
    for (int c = 0; c < inputs_; c += rows) {
      for (int tap = 0; tap < k_.in.size * k_.in.size; ++tap) {
        Vec sums[rows * Vectors];
        for (int row = 0; row < rows; ++row) {
          prefetch(total + (Index{tap} * inputs_ + c + row) * outputs + first_output, Vectors * lanes);
        }
        for (int i = 0; i < tiling_.images; ++i) {
          const int first = i * tiling_.area(), shift = tap / k_.in.size * tiling_.pitch() + tap % k_.in.size;
          const Segment pixels{0, positions};
          multiply<T, Vectors, 1>(staged + (first + shift) * input_stride_ + c, input_stride_, &pixels, &pixels + 1,
                                  gradient + first * Vectors, i == 0 ? zeros : sums, i == 0 ? 0 : Vectors, sums);
        }
        for (int row = 0; row < smaller(rows, inputs_ - c); ++row) {
          float* to = total + (Index{tap} * inputs_ + c + row) * outputs;
          for (int v = 0; v < Vectors; ++v) {
            const int output = first_output + v * lanes;
            store(to + output, load(to + output, outputs - output) + sums[row * Vectors + v], outputs - output);
          }
        }
      }
    }
  }

  const kernel::ConvWeightGradient<T> k_;
  const Tiling tiling_;
  const Panels panels_;
  int inputs_ = 0;
  Index input_stride_ = 0;
};

/// Each thread sums its share of the method's passes into a gradient of its own.
template <class T, class Method>
void sum_passes(Backend& backend, const kernel::ConvWeightGradient<T>& k, const Method& method) {
  const int threads = thread_count(backend), passes = method.passes(), panels = Panels(k.outputs).count;
  const int slices = smaller(threads, passes), groups = smaller(panels, threads / slices);
  const Index size = Index{k.in.size} * k.in.size * input_count(k.in) * k.outputs;
  float* extra = scratch<float>(Scratch::partials, (slices - 1) * size);
  if (groups > 1) __builtin_memset(extra, 0, (slices - 1) * size * sizeof(float));
  parallel_for(backend, slices * groups, [&](int task) {
    const int slice = task / groups, group = task % groups;
    float* total = slice == 0 ? k.weight_gradient : extra + (slice - 1) * size;
    if (slice > 0 && groups == 1) __builtin_memset(total, 0, size * sizeof(float));
    for (int pass = slice * passes / slices; pass < (slice + 1) * passes / slices; ++pass) {
      method.add(pass, group * panels / groups, (group + 1) * panels / groups, total);
    }
  });
  if (slices == 1) return;
  parallel_for(backend, Runs(size, slices, 64), [&](Index first, Index end) {
    for (Index i = first; i < end; i += lanes) {
      Vec sum = load(k.weight_gradient + i, end - i);
      for (int slice = 1; slice < slices; ++slice) sum += load(extra + (slice - 1) * size + i, end - i);
      store(k.weight_gradient + i, sum, end - i);
    }
  });
}

template <class T>
void run(Backend& backend, const kernel::ConvWeightGradient<T>& k) {
  if constexpr (std::is_same_v<T, float>) {
    if (winograd::suits(k.in, k.outputs)) return sum_passes(backend, k, winograd::WeightGradient(k));
  }
  sum_passes(backend, k, WeightGradient<T>(k));
}

}  // namespace
}  // namespace forgery::cpu
