#pragma once

// A 3x3 convolution and its weight gradient by Winograd's method: one matrix product per point, over a group of
// patches.

#include "cpu/epilogue.hpp"
#include "cpu/product.hpp"
#include "cpu/winograd.hpp"

namespace forgery::cpu {
namespace {
namespace winograd {

template <class T>
bool suits(const kernel::ConvInput<T>& in, int outputs) {
  return suits<T>(in.size, input_count(in), outputs);
}

/// Patches are the register tile's rows, and input channels are summed over.
template <class T>
class Convolution {
  static constexpr int patch_side = Scheme<T>::patch_side, points = Scheme<T>::points, products = points * points;
  static constexpr int block_channels = 16 * per_unit<T>;

public:
  explicit Convolution(const kernel::Conv<T>& launch) : k_(launch), patches_(k_.in.extent), panels_(k_.outputs) {
    for (int source = 0; source < k_.in.source_count; ++source)
      blocks_ += divide_up(k_.in.channels[source], block_channels);
    // Small groups stay near the processor, but weights that outgrow its cache need more patches to pay for their trip.
    if (input_count(k_.in) * k_.outputs <= 128 * 128) group_ = round_up(most_patches / 2, tile_rows(panels_.width(0)));
    layout_ = {Layout::odd_lines((blocks_ * group_ + max_tile_rows) * 16), group_ * 16, 16};
    Segment* next = segments_ = scratch<Segment>(Scratch::plan, blocks_);
    for (int source = 0; source < k_.in.source_count; ++source) {
      for (int c = 0; c < k_.in.channels[source]; c += block_channels, ++next) {
        *next = {static_cast<int>((next - segments_) * layout_.block),
                 divide_up(smaller(block_channels, k_.in.channels[source] - c), per_unit<T>)};
      }
    }
  }

  void run(Backend& backend) const {
    share_panels(backend, divide_up(patches_.count, group_), panels_, [&](int index, int first_panel, int end_panel) {
      const int first = index * group_, end = smaller(first + group_, patches_.count);
      float* const evaluated = scratch<float>(Scratch::input, products * layout_.product);
      float* to = evaluated;
      for (int source = 0; source < k_.in.source_count; ++source) {
        const int channels = k_.in.channels[source];
        evaluate_patches<points, Scheme<T>::evaluate_input>(patches_, first, end,
                                                            {k_.in.sources[source], channels, channels}, to, layout_);
        to += divide_up(channels, block_channels) * layout_.block;
      }
      for (int panel = first_panel; panel < end_panel; ++panel) {
        with_constant<1, max_vectors>(panels_.width(panel), [&](auto vectors) {
          compute<vectors.value>(evaluated, first, end - first, panels_.first(panel));
        });
      }
    });
  }

private:
  static constexpr int most_patches = 24 * per_unit<T>;

  template <int Vectors>
  void compute(const float* evaluated, int first_patch, int count, int first_vector) const {
    constexpr int rows = tile_rows(Vectors), stride = (round_up(most_patches, rows) + 1) * Vectors;
    const Index units = divide_up(input_count(k_.in), per_unit<T>);
    const Vec zeros[Vectors] = {};
    Vec* const sums = scratch<Vec>(Scratch::sums, products * stride);
    const Vec* weights = static_cast<const Vec*>(k_.packed) + first_vector * units * products;
    for (int product = 0; product < products; ++product, weights += units * Vectors) {
      for (int patch = 0; patch < count; patch += rows) {
        multiply<T, Vectors, 16>(evaluated + product * layout_.product + patch * 16, 1, segments_, segments_ + blocks_,
                                 weights, zeros, 0, sums + product * stride + patch * Vectors);
      }
    }
    for (int patch = 0; patch < count; ++patch) {
      finish<Vectors, stride>(sums + patch * Vectors, patches_[first_patch + patch], first_vector * lanes);
    }
  }

  template <int Vectors, int Stride>
  FORGERY_INLINE void finish(const Vec* sums, const Patch& patch, int first_channel) const {
    Vec pixels[patch_side][patch_side * Vectors], unused_squares[Vectors] = {};
    for (int v = 0; v < Vectors; ++v) {
      const int c = first_channel + v * lanes;
      const Vec bias = k_.bias ? load(k_.bias + c, k_.outputs - c) : Vec{};
      transform<points, patch_side, Scheme<T>::interpolate_output>(
          [&](int y, int x) FORGERY_INLINE_LAMBDA { return sums[(y * points + x) * Stride + v]; },
          [&](int y, int x, Vec value) FORGERY_INLINE_LAMBDA { pixels[y][x * Vectors + v] = value + bias; });
    }
    const auto [batch, height, width] = k_.in.extent;
    for (int y = 0; y < smaller(patch_side, height - patch.top); ++y) {
      finish_pixels<Vectors>(k_, pixels[y], patch.pixel + Index{y} * width, smaller(patch_side, width - patch.left),
                             first_channel, unused_squares);
    }
  }

  const kernel::Conv<T> k_;
  const Patches<T> patches_;
  const Panels panels_;
  int blocks_ = 0, group_ = most_patches;
  Layout layout_{};
  Segment* segments_ = nullptr;
};

/// Input channels are the register tile's rows, and patches are summed over.
class WeightGradient {
  static constexpr int points = FourByFour::points, products = points * points;

public:
  explicit WeightGradient(const kernel::ConvWeightGradient<float>& launch)
      : k_(launch), patches_(k_.in.extent), panels_(k_.outputs) {}

  int passes() const { return divide_up(patches_.count, group); }

  void add(int pass, int first_panel, int end_panel, float* total) const {
    const int first = Index{pass} * patches_.count / passes(), end = Index{pass + 1} * patches_.count / passes();
    float* const gradients = scratch<float>(Scratch::second_input, panels_.count * products * panel_stride);
    for (int panel = first_panel; panel < end_panel; ++panel) {
      const int c = panels_.first(panel) * lanes, width = panels_.width(panel) * lanes;
      evaluate_patches<4, FourByFour::evaluate_gradient>(
          patches_, first, end, {k_.gradient + c, k_.outputs, smaller(width, k_.outputs - c)},
          gradients + panel * products * panel_stride, {panel_stride, 16, width});
    }
    float* const inputs = scratch<float>(Scratch::input, products * chunk_stride);
    for (int source = 0; source < k_.in.source_count; ++source) {
      const int channels = k_.in.channels[source];
      for (int c = 0; c < channels; c += chunk) {
        const int count = smaller(chunk, channels - c);
        const Layout layout{chunk_stride, 16, round_up(count, lanes)};
        evaluate_patches<6, FourByFour::evaluate_input>(patches_, first, end,
                                                        {k_.in.sources[source] + c, channels, count}, inputs, layout);
        for (int panel = first_panel; panel < end_panel; ++panel) {
          with_constant<1, max_vectors>(panels_.width(panel), [&](auto vectors) {
            add_panel<vectors.value>(inputs, layout, count, gradients + panel * products * panel_stride, end - first,
                                     panels_.first(panel) * lanes, total);
          });
        }
        total += Index{count} * k_.outputs;
      }
    }
  }

private:
  /// How many patches and input channels are evaluated at a time. Each group's sums are interpolated at once, which
  /// costs a tenth and needs no memory the size of the weights.
  static constexpr int group = 48, chunk = 48;
  static constexpr Index panel_stride = group * max_vectors * lanes + 16, chunk_stride = group * chunk + 16;

  template <int Vectors>
  void add_panel(const float* inputs, const Layout& layout, int channels, const float* gradients, int patches,
                 int first_output, float* total) const {
    constexpr int rows = tile_rows(Vectors), stride = (chunk + 1) * Vectors;
    static_assert(chunk % rows == 0);
    const Vec zeros[Vectors] = {};
    const Segment all{0, patches};
    Vec* const sums = scratch<Vec>(Scratch::sums, products * stride);
    for (int product = 0; product < products; ++product) {
      for (int c = 0; c < channels; c += rows) {
        multiply<float, Vectors, 1>(inputs + product * layout.product + c, layout.patch, &all, &all + 1,
                                    reinterpret_cast<const Vec*>(gradients + product * panel_stride), zeros, 0,
                                    sums + product * stride + c * Vectors);
      }
    }
    const Index outputs = k_.outputs, tap_stride = input_count(k_.in) * outputs;
    for (int i = 0; i < channels * Vectors; ++i) {
      const int output = first_output + i % Vectors * lanes;
      transform<points, 3, FourByFour::interpolate_filter>(
          [&](int y, int x) FORGERY_INLINE_LAMBDA { return sums[(y * points + x) * stride + i]; },
          [&](int y, int x, Vec value) FORGERY_INLINE_LAMBDA {
            float* to = total + (3 * y + x) * tap_stride + i / Vectors * outputs + output;
            store(to, load(to, outputs - output) + value, outputs - output);
          });
    }
  }

  const kernel::ConvWeightGradient<float> k_;
  const Patches<float> patches_;
  const Panels panels_;
};

}  // namespace winograd
}  // namespace
}  // namespace forgery::cpu
