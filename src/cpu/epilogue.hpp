#pragma once

// What a convolution does with its finished sums.

#include "cpu/math.hpp"

namespace forgery::cpu {
namespace {

/// Adds the addend to one panel of sums for a row of `pixels`, activates and stores them, and adds their squares to
/// `squares`.
template <int Vectors, class T>
FORGERY_INLINE void finish_pixels(const kernel::Conv<T>& k, const Vec* sums, Index first_pixel, int pixels,
                                  int first_channel, Vec* squares) {
  with_constant<0, 2>(static_cast<int>(k.activation), [&](auto activation) FORGERY_INLINE_LAMBDA {
    const T* const addend = k.addend;
    T *const before = k.before_activation, *const out = k.out;
    const Index stride = k.outputs;
    const int channels = k.outputs - first_channel;
    Vec totals[Vectors] = {};
    for (Index pixel = 0, first = first_pixel * stride + first_channel; pixel < pixels; ++pixel, first += stride) {
      FORGERY_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const int count = v + 1 < Vectors ? lanes : channels - v * lanes;
        Vec x = *sums++;
        if (addend) x += load(addend + first + v * lanes, count);
        if (before) store(before + first + v * lanes, x, count);
        x = activate<Math<T>>(static_cast<Activation>(activation.value), x);
        totals[v] += x * x;
        store(out + first + v * lanes, x, count);
      }
    }
    for (int v = 0; v < Vectors; ++v) squares[v] += totals[v];
  });
}

}  // namespace
}  // namespace forgery::cpu
