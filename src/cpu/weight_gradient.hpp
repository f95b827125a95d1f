#pragma once

// A convolution's weight gradient: the same register tile, with input channels as its rows and pixels summed over.
// Where a unit holds two values, they come from the same position of two tiles, so taps are still plain offsets.

#include "cpu/product.hpp"
#include "cpu/reductions.hpp"

namespace forgery::cpu {
namespace {

template <class T>
class WeightGradient {
public:
  explicit WeightGradient(const kernel::ConvWeightGradient<T>& launch)
      : k_(launch),
        tiling_(k_.in.extent, k_.in.size, k_.in.size == 1 ? 128 : 280, k_.in.scale != nullptr),
        panels_(k_.outputs) {
    for (int source = 0; source < k_.in.source_count; ++source) inputs_ += k_.in.channels[source];
    input_stride_ = (divide_up(inputs_, 16) | 1) * 16;  // an odd number of lines, to use all of the cache's sets
  }

  /// Each thread sums its share of the tiles into a gradient of its own.
  void run(Backend& backend) const {
    const int threads = thread_count(backend), passes = divide_up(tiling_.count(), per_unit<T>);
    const int slices = smaller(threads, passes), groups = smaller(panels_.count, threads / slices);
    const Index size = Index{k_.in.size} * k_.in.size * inputs_ * k_.outputs;
    float* extra = scratch<float>(Scratch::partials, (slices - 1) * size);
    if (groups > 1) __builtin_memset(extra, 0, (slices - 1) * size * sizeof(float));
    parallel_for(backend, slices * groups, [&](int task) {
      const int slice = task / groups, group = task % groups;
      float* total = slice == 0 ? k_.weight_gradient : extra + (slice - 1) * size;
      if (slice > 0 && groups == 1) __builtin_memset(total, 0, size * sizeof(float));
      for (int pass = slice * passes / slices; pass < (slice + 1) * passes / slices; ++pass) {
        add_tiles(pass * per_unit<T>, group * panels_.count / groups, (group + 1) * panels_.count / groups, total);
      }
    });
    if (slices == 1) return;
    parallel_for(backend, Runs(size, slices, 64), [&](Index first, Index end) {
      for (Index i = first; i < end; i += lanes) {
        Vec sum = load(k_.weight_gradient + i, end - i);
        for (int slice = 1; slice < slices; ++slice) sum += load(extra + (slice - 1) * size + i, end - i);
        store(k_.weight_gradient + i, sum, end - i);
      }
    });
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

  /// Writes the first half of each unit, or adds the second.
  static void stage_pixels(const Columns k, int image, int position, int pixels, Index pixel, int half) {
    for (int i = 0; i < pixels; ++i) {
      const T* from = k.from + (pixel + i) * k.from_stride;
      float* to = k.to + (position + i) * k.to_stride;
      for (int c = 0; c < k.count; c += lanes) {
        const int count = k.count - c;
        const Vec x = load(from + c, count);
        Bits unit = per_unit<T> == 2 && half == 0 ? (Bits)x >> 16 : (Bits)x;
        if (k.scale) unit = as_unit<T>(x * load(k.scale + image * k.from_stride + c, count) + load(k.shift + c, count), half);
        store(to + c, (Vec)(half == 0 ? unit : unit | (Bits)load(to + c, count)), count);
      }
    }
  }

  void stage(int first_tile, int margin, const Columns& columns) const {
    for (int half = 0; half < smaller(per_unit<T>, tiling_.count() - first_tile); ++half) {
      const auto copy = [&](int image, int position, int pixels, Index pixel) {
        stage_pixels(columns, image, position, pixels, pixel, half);
      };
      tiling_.for_each_stretch(tiling_[first_tile + half], margin, copy, [](int, int) {});
    }
  }

  float* zeroed(Scratch use, Index stride) const {
    const Index count = Index{tiling_.images} * tiling_.area() * stride + max_tile_rows;
    return static_cast<float*>(__builtin_memset(scratch<float>(use, count), 0, count * sizeof(float)));
  }

  void add_tiles(int first_tile, int first_panel, int end_panel, float* total) const {
    float* staged = zeroed(Scratch::input, input_stride_);
    for (int source = 0, first = 0; source < k_.in.source_count; first += k_.in.channels[source++]) {
      const int channels = k_.in.channels[source];
      stage(first_tile, tiling_.halo,
            {k_.in.sources[source], channels, channels, staged + first, input_stride_, k_.in.scale, k_.in.shift});
    }
    for (int panel = first_panel; panel < end_panel; ++panel) {
      const int first = panels_.first(panel) * lanes, width = panels_.width(panel) * lanes;
      float* gradient = zeroed(Scratch::second_input, width);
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

template <class T>
void run(Backend& backend, const kernel::ConvWeightGradient<T>& k) {
  WeightGradient<T>(k).run(backend);
}

}  // namespace
}  // namespace forgery::cpu
