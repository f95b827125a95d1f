#pragma once

// Each loss takes logits and targets of one shape. The optional `weight` is 1 where a pixel counts and 0 elsewhere.

#include <forgery/ops/filters.hpp>
#include <forgery/ops/resample.hpp>
#include <limits>

namespace forgery {

template <class R>
Tensor<R> weighted_mean(const Tensor<R>& x, const Tensor<R>& weight) {
  return weight ? sum(x * weight) / clamp(sum(weight), 1, std::numeric_limits<R>::max()) : mean(x);
}

template <class R>
Tensor<R> binary_cross_entropy(const Tensor<R>& logits, const Tensor<R>& target, const Tensor<R>& weight = {}) {
  require_shape("binary_cross_entropy", "the target", target, logits.shape());
  return weighted_mean(softplus(logits) - logits * target, weight);
}

/// Pooled over the batch, so that an authentic image's empty mask still gives a gradient.
template <class R>
Tensor<R> dice_loss(const Tensor<R>& logits, const Tensor<R>& target, const Tensor<R>& weight = {}) {
  require_shape("dice_loss", "the target", target, logits.shape());
  const Tensor<R> p = weight ? gate(weight, logits) : sigmoid(logits);
  return 1 - (sum(p * target) * 2 + 1) / (sum(p) + sum(weight ? target * weight : target) + 1);
}

/// 1 for the pixels within three of the border of a mask of zeros and ones: those whose 7x7 window holds both.
template <class R>
Tensor<R> edge_target(const Tensor<R>& mask) {
  const Stencil row(7, {1, 1, 1, 1, 1, 1, 1}), column(1, {1, 1, 1, 1, 1, 1, 1});
  const Tensor<R> ones = fixed_filter<R>(fixed_filter<R>(mask, row), column);
  return 1 - greater(abs(ones - 24.5), 24);
}

/// Shrinks a map of zeros and ones to the size of `like`, keeping each cell that holds any one.
template <class R>
Tensor<R> shrink_any(const Tensor<R>& mask, const Tensor<R>& like) {
  return mask ? sign(adaptive_average_pool(mask, like.shape()[1], like.shape()[2])) : mask;
}

}  // namespace forgery
