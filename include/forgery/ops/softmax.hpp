#pragma once

#include <forgery/ops/normalize.hpp>

namespace forgery {

/// exp(x), divided by its sum over `axes`.
template <class T>
Tensor<T> softmax(const Tensor<T>& x, Axes axes = over_channels) {
  const Tensor<T> powers = map("softmax", Formula::exp_difference, x, cast<T>(maximum(x.detached(), axes)));
  const Tensor<Real<T>> total = sum(powers, axes);
  // Over pixels, the kernels that keep one number for each channel do the same in fewer and faster passes.
  const bool by_channel = x.shape().rank() == 4 && axes.first == over_pixels.first && axes.last == over_pixels.last;
  Tensor<T> out =
      by_channel ? scale_channels(powers, full<Real<T>>(x.device(), {}, 1) / total) : powers / cast<T>(total);
  if (recording(x)) {
    on_backward(out, [=, dx = GradientOf(x), y = out.detached()](const Tensor<T>& g) {
      const Tensor<Real<T>> expected =
          by_channel ? detail::channel_sums(y, total.shape(), {.gradient = g.data()}).second : sum(g * y, axes);
      dx.add(y * (by_channel ? scale_channels(g, full<Real<T>>(g.device(), total.shape(), 1), -expected)
                             : g - cast<T>(expected)));
    });
  }
  return out;
}

/// log(sum(exp(x))), without overflow.
template <class T>
Tensor<Real<T>> log_sum_exp(const Tensor<T>& x, Axes axes = over_channels) {
  const Tensor<Real<T>> top = maximum(x.detached(), axes);
  return log(sum(exp(cast<Real<T>>(x) - top), axes)) + top;
}

}  // namespace forgery
