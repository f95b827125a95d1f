#pragma once

// A pixel's statistics are a long chain of dependent steps, so several pixels are taken side by side.

#include "cpu/reductions.hpp"

namespace forgery::cpu {
namespace {

constexpr int pixels_abreast = 4;

/// Up to `pixels_abreast` pixels that lie `stride` apart, with their statistics in every lane.
template <class In>
struct Standardized {
  const In* rows[pixels_abreast];
  Vec mean[pixels_abreast] = {}, factor[pixels_abreast] = {};

  FORGERY_INLINE Standardized(const In* in, Index stride, int pixels, int channels) {
    const float share = 1 / static_cast<float>(channels);
    read_ahead(in, pixels_abreast * stride);
    for (int p = 0; p < pixels_abreast; ++p) rows[p] = in + smaller(p, pixels - 1) * stride;
    for (int c = 0; c < channels; c += lanes) {
      for (int p = 0; p < pixels_abreast; ++p) mean[p] += load(rows[p] + c, channels - c);
    }
    for (Vec& sum : mean) sum = lane_sum(sum) * share;
    for (int c = 0; c < channels; c += lanes) {
      for (int p = 0; p < pixels_abreast; ++p) {
        const Vec centred = keep_first(load(rows[p] + c, channels - c) - mean[p], channels - c);
        factor[p] += centred * centred;
      }
    }
    constexpr auto epsilon = static_cast<float>(kernel::layer_norm_epsilon);
    for (Vec& sum : factor) sum = splat(1 / __builtin_sqrtf(lane_sum(sum)[0] * share + epsilon));
  }

  FORGERY_INLINE Vec at(int p, int c, int count) const { return (load(rows[p] + c, count) - mean[p]) * factor[p]; }
};

template <class In, class T>
void normalize_pixels(const In* in, Index stride, Index pixels, int channels, const float* weight, const float* bias,
                      T* out) {
  for (Index first = 0; first < pixels; first += pixels_abreast) {
    const auto abreast = static_cast<int>(smaller<Index>(pixels_abreast, pixels - first));
    const Standardized<In> x(in + first * stride, stride, abreast, channels);
    for (int c = 0; c < channels; c += lanes) {
      const int count = channels - c;
      const Vec scale = load(weight + c, count), shift = load(bias + c, count);
      for (int p = 0; p < pixels_abreast; ++p) {
        if (p < abreast) store(out + (first + p) * channels + c, x.at(p, c, count) * scale + shift, count);
      }
    }
  }
}

template <class T>
void run(Backend& backend, const kernel::LayerNorm<T>& k) {
  parallel_for(backend, Runs(k.pixels, k.channels, pixels_abreast), [&](Index first, Index end) {
    normalize_pixels(k.in + first * k.channels, k.channels, end - first, k.channels, k.weight, k.bias,
                     k.out + first * k.channels);
  });
}

/// Writes these pixels' share of the parameters' gradients to `partial`.
template <class T>
void layer_norm_gradient(const kernel::LayerNormGradient<T> k, Index first, Index end, float* partial) {
  const int vectors = divide_up(k.channels, lanes);
  Vec* sums = scratch<Vec>(Scratch::sums, 2 * vectors);
  __builtin_memset(sums, 0, 2 * vectors * sizeof(Vec));
  for (; first < end; first += pixels_abreast) {
    const auto abreast = static_cast<int>(smaller<Index>(pixels_abreast, end - first));
    const Standardized<T> x(k.in + first * k.channels, k.channels, abreast, k.channels);
    read_ahead(k.gradient + first * k.channels, pixels_abreast * k.channels);
    const auto gradient = [&](int p, int c) {
      return p < abreast ? load(k.gradient + (first + p) * k.channels + c, k.channels - c) : Vec{};
    };
    Vec shift[pixels_abreast] = {}, slope[pixels_abreast] = {};
    for (int c = 0; c < k.channels; c += lanes) {
      const Vec weight = load(k.weight + c, k.channels - c);
      Vec dweight = sums[c / lanes], dbias = sums[vectors + c / lanes];
      for (int p = 0; p < pixels_abreast; ++p) {
        const Vec g = gradient(p, c), product = g * x.at(p, c, k.channels - c);
        dweight += product;
        dbias += g;
        shift[p] += g * weight;
        slope[p] += product * weight;
      }
      sums[c / lanes] = dweight;
      sums[vectors + c / lanes] = dbias;
    }
    const float share = 1 / static_cast<float>(k.channels);
    for (int p = 0; p < pixels_abreast; ++p) {
      shift[p] = lane_sum(shift[p]) * share;
      slope[p] = lane_sum(slope[p]) * share;
    }
    for (int c = 0; c < k.channels; c += lanes) {
      const int count = k.channels - c;
      for (int p = 0; p < pixels_abreast; ++p) {
        const Vec centred = gradient(p, c) * load(k.weight + c, count) - shift[p] - x.at(p, c, count) * slope[p];
        if (p < abreast) store(k.in_gradient + (first + p) * k.channels + c, centred * x.factor[p], count);
      }
    }
  }
  for (int c = 0; c < k.channels; c += lanes) {
    store(partial + c, sums[c / lanes], k.channels - c);
    store(partial + k.channels + c, sums[vectors + c / lanes], k.channels - c);
  }
}

template <class T>
void run(Backend& backend, const kernel::LayerNormGradient<T>& k) {
  const Runs runs(k.pixels, k.channels, pixels_abreast);
  float* partials = scratch<float>(Scratch::partials, runs.count * 2 * k.channels);
  parallel_for(backend, runs.count, [&](int run) {
    layer_norm_gradient(k, runs.first(run), runs.end(run), partials + Index{run} * 2 * k.channels);
  });
  sum_rows(partials, runs.count, 2 * k.channels, k.parameter_gradients);
}

}  // namespace
}  // namespace forgery::cpu
