#pragma once

// Kernels that are bound by memory: each makes one pass.

#include "cpu/math.hpp"

namespace forgery::cpu {
namespace {

template <class T>
[[gnu::noinline]] Vec gather(const T* from, Index stride, Index count) {
  T values[lanes] = {};
  for (int lane = 0; lane < smaller<Index>(count, lanes); ++lane) values[lane] = from[lane * stride];
  return load(values);
}

template <class T>
[[gnu::noinline]] void scatter(T* to, Vec x, Index stride, Index count) {
  T values[lanes];
  store(values, x);
  for (int lane = 0; lane < smaller<Index>(count, lanes); ++lane) to[lane * stride] = values[lane];
}

template <class T>
FORGERY_INLINE Vec load_strided(const T* from, Index stride, Index count) {
  if (stride == 1) return load(from, count);
  return stride == 0 ? splat(*from) : gather(from, stride, count);
}

/// Values `first` to `end` - 1 of a Map, counted along all its axes.
template <Formula Chosen, class T>
[[gnu::noinline]] void map_values(const kernel::Map<T> k, Index first, Index end) {
  constexpr bool reads_a = Chosen != Formula::constant, reads_b = Chosen >= Formula::add;
  const Vec alpha = splat(k.alpha), beta = splat(k.beta);
  Index at[4];
  for (Index axis = 3, rest = first; axis >= 0; rest /= k.sizes[axis--]) at[axis] = rest % k.sizes[axis];
  for (Index left = end - first; left > 0;) {
    const auto offset = [&](const Index* s) { return at[0] * s[0] + at[1] * s[1] + at[2] * s[2] + at[3] * s[3]; };
    // Rows are often a single pixel's channels, so whole ones are walked without working their offsets out anew.
    const Index count = smaller(left, k.sizes[3] - at[3]);
    const Index rows = count < k.sizes[3] ? 1 : smaller(left / count, k.sizes[2] - at[2]);
    Index a = offset(k.a_strides), b = offset(k.b_strides), out = offset(k.out_strides);
    for (Index row = 0; row < rows; ++row, a += k.a_strides[2], b += k.b_strides[2], out += k.out_strides[2]) {
      for (Index i = 0; i < count; i += lanes) {
        const Vec x = reads_a ? load_strided(k.a + a + i * k.a_strides[3], k.a_strides[3], count - i) : Vec{};
        const Vec y = reads_b ? load_strided(k.b + b + i * k.b_strides[3], k.b_strides[3], count - i) : Vec{};
        const Vec result = evaluate<Math<T>>(Chosen, x, y, alpha, beta);
        k.out_strides[3] <= 1 ? store(k.out + out + i, result, count - i)
                              : scatter(k.out + out + i * k.out_strides[3], result, k.out_strides[3], count - i);
      }
    }
    left -= rows * count;
    at[3] = 0;
    at[2] += rows - 1;
    for (int axis = 2; axis >= 0 && ++at[axis] == k.sizes[axis]; --axis) at[axis] = 0;
  }
}

template <class T>
void run(Backend& backend, const kernel::Map<T>& k) {
  parallel_for(backend, Runs(k.sizes[0] * k.sizes[1] * k.sizes[2] * k.sizes[3], 1, 64), [&](Index first, Index end) {
    with_constant<0, formula_count - 1>(static_cast<int>(k.formula), [&](auto formula) {
      map_values<static_cast<Formula>(formula.value)>(k, first, end);
    });
  });
}

template <class From, class To>
void convert(Backend& backend, const From* in, To* out, Index count) {
  parallel_for(backend, Runs(count, 1, 64), [=](Index first, Index end) {
    for (Index i = first; i < end; i += lanes) store(out + i, load(in + i, end - i), end - i);
  });
}

template <class T>
void run(Backend& backend, const kernel::Narrow<T>& k) {
  convert(backend, k.in, k.out, k.count);
}

template <class T>
void run(Backend& backend, const kernel::Widen<T>& k) {
  convert(backend, k.in, k.out, k.count);
}

/// Pixels `first` to `end` - 1 of one group.
template <class T>
void affine_pixels(const kernel::ChannelAffine<T> k, Index group, Index first, Index end) {
  const Index row = group * k.channels;
  for (Index pixel = group * k.pixels + first; pixel < group * k.pixels + end; ++pixel) {
    for_each_vector(k.channels, [&](Index c, Index count) FORGERY_INLINE_LAMBDA {
      const Index i = pixel * k.channels + c;
      Vec x = load(k.a + i, count);
      if (k.gate) x = load(k.gate + i, count) > 0 ? x : Vec{};
      if (k.a_scale) x *= load(k.a_scale + row + c, count);
      if (k.shift) x += load(k.shift + row + c, count);
      if (k.b) x += load(k.b + i, count) * (k.b_scale ? load(k.b_scale + row + c, count) : splat(1));
      x = activate<Math<T>>(k.activation, x);
      if (k.gelu_input) x = evaluate<Math<T>>(Formula::gelu_slope, x, load(k.gelu_input + i, count));
      store(k.out + i, x, count);
    });
  }
}

template <class T>
void run(Backend& backend, const kernel::ChannelAffine<T>& k) {
  const Runs runs(k.pixels, k.channels);
  parallel_for(backend, k.groups * runs.count, [&](int task) {
    affine_pixels(k, task / runs.count, runs.first(task % runs.count), runs.end(task % runs.count));
  });
}

template <class T>
void run(Backend& backend, const kernel::AdamW<T>& launch) {
  parallel_for(backend, Runs(launch.count, 1, 64), [&](Index first, Index end) {
    const kernel::AdamW<T> k = launch;
    const float scale = *k.gradient_scale, mean_gain = 1 / k.mean_correction, variance_gain = 1 / k.variance_correction;
    for (Index i = first; i < end; i += lanes) {
      const Vec gradient = load(k.gradients + i, end - i) * scale, value = load(k.values + i, end - i);
      const Vec mean = load(k.mean + i, end - i) * k.beta1 + gradient * (1 - k.beta1);
      const Vec variance = load(k.variance + i, end - i) * k.beta2 + gradient * gradient * (1 - k.beta2);
      const Vec step = mean * mean_gain / (Math<T>::sqrt(variance * variance_gain) + k.epsilon);
      store(k.mean + i, mean, end - i);
      store(k.variance + i, variance, end - i);
      store(k.values + i, value - (value * k.decay + step) * k.rate, end - i);
    }
  });
}

}  // namespace
}  // namespace forgery::cpu
