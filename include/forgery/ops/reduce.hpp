#pragma once

// Reductions over a run of axes, which stay with size 1. Results are in full precision.

#include <forgery/ops/layout.hpp>

namespace forgery {

/// Axes `first` to `last`, both included.
struct Axes {
  int first = 0;
  int last = -1;
};
inline constexpr Axes over_pixels{1, 2};
inline constexpr Axes over_channels{-1, -1};

namespace detail {

template <class T>
Tensor<Real<T>> reduce(kernel::Reduction reduction, const Tensor<T>& x, Axes axes) {
  const Shape shape = x.shape().padded(std::max(x.shape().rank(), 1));
  const int first = shape.position(axes.first), end = shape.position(axes.last) + 1;
  require(first < end, "reduce: axes ", axes.first, " to ", axes.last, " of ", shape, " are none");
  Shape reduced = shape;
  for (int axis = first; axis < end; ++axis) reduced = reduced.with(axis, 1);
  Tensor<Real<T>> out(x.device(), reduced);
  launch(x.device(), kernel::Reduce<T>{reduction, x.data(), out.data(), shape.count(0, first), shape.count(first, end),
                                       shape.count(end, shape.rank())});
  return out;
}

template <class T>
Tensor<Real<T>> scaled_sum(const Tensor<T>& x, Axes axes, bool average) {
  Tensor<Real<T>> out = reduce(kernel::Reduction::sum, x, axes);
  const double factor = average ? static_cast<double>(out.size()) / static_cast<double>(x.size()) : 1;
  if (average) out = map(Formula::linear, out, factor);
  if (recording(x)) {
    on_backward(out, [factor, dx = GradientOf(x)](const Tensor<Real<T>>& g) {
      dx.add_fused([&](const Tensor<T>& addend) {
        Tensor<T> spread(g.device(), dx.shape());
        map_into<T>(g.device(), addend ? Formula::add : Formula::linear, dx.shape(), spread, cast<T>(g), addend, factor,
                    addend ? 1 : 0);
        return spread;
      });
    });
  }
  return out;
}

}  // namespace detail

template <class T>
Tensor<Real<T>> sum(const Tensor<T>& x, Axes axes = {}) {
  return detail::scaled_sum(x, axes, false);
}

template <class T>
Tensor<Real<T>> mean(const Tensor<T>& x, Axes axes = {}) {
  return detail::scaled_sum(x, axes, true);
}

/// Ties share the gradient equally.
template <class T>
Tensor<Real<T>> maximum(const Tensor<T>& x, Axes axes = {}) {
  Tensor<Real<T>> out = detail::reduce(kernel::Reduction::maximum, x, axes);
  if (recording(x)) {
    on_backward(out, [x, axes, top = out.detached()](const Tensor<Real<T>>& g) {
      const Tensor<T> winners = map("maximum", Formula::equal, x, cast<T>(top));
      const Tensor<T> share = cast<T>(map("maximum", Formula::divide, g, sum(winners, axes)));
      GradientOf(x).add(map("maximum", Formula::multiply, winners, share));
    });
  }
  return out;
}

/// Sums over the axes along which `shape` was broadcast to that of `x`.
template <class T>
Tensor<T> sum_to(const Tensor<T>& x, const Shape& shape) {
  const Shape target = shape.padded(x.shape().rank());
  for (int first = 0; first < target.rank(); ++first) {
    if (target[first] == x.shape()[first]) continue;
    int last = first;
    while (last + 1 < target.rank() && target[last + 1] == 1) ++last;
    return cast<T>(sum_to(sum(x, {first, last}), shape));
  }
  return reshape(x, shape);
}

}  // namespace forgery
