#pragma once

#include <forgery/ops/elementwise.hpp>

namespace forgery {

/// exp(x), divided by its sum over `axes`.
template <class T>
Tensor<T> softmax(const Tensor<T>& x, Axes axes = over_channels) {
  const Tensor<T> values = x.detached();
  const Tensor<T> powers = exp(values - cast<T>(maximum(values, axes)));
  Tensor<T> out = powers / cast<T>(sum(powers, axes));
  if (recording(x)) {
    on_backward(out, [axes, dx = GradientOf(x), y = out.detached()](const Tensor<T>& g) {
      dx.add(y * (g - cast<T>(sum(g * y, axes))));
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
