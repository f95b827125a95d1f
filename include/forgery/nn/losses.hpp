#pragma once

// Each loss takes logits and targets of one shape. The optional `weight` is 1 where a pixel counts and 0 elsewhere.
// Each is that of the whole JoinedBatch, if there is one.

#include <forgery/ops/filters.hpp>
#include <forgery/ops/joined_batch.hpp>
#include <forgery/ops/resample.hpp>
#include <forgery/ops/softmax.hpp>
#include <limits>

namespace forgery {

template <class R>
Tensor<R> weighted_mean(const Tensor<R>& x, const Tensor<R>& weight) {
  if (!weight && JoinedBatch::active() == nullptr) return mean(x);
  // Another rank may have weights where this one has none, and both must join the same sums.
  const Tensor<R> total = joined_sum(sum(weight ? x * weight : x));
  const Tensor<R> count = weight ? sum(weight) : full<R>(x.device(), total.shape(), static_cast<double>(x.size()));
  return total / clamp(joined_sum(count), 1, std::numeric_limits<R>::max());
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
  const Tensor<R> overlap = joined_sum(sum(p * target));
  return 1 - (overlap * 2 + 1) / (joined_sum(sum(p) + sum(weight ? target * weight : target)) + 1);
}

/// The mean over images. `target` is 1 at an image's class, and all zeros where that is unknown.
template <class R>
Tensor<R> cross_entropy(const Tensor<R>& logits, const Tensor<R>& target) {
  require_shape("cross_entropy", "the target", target, logits.shape());
  return joined_mean(mean(sum((log_sum_exp(logits) - logits) * target, over_channels)));
}

/// How much the Sobel gradients of the predicted mask and of the target differ, in 3x3 windows that count in full.
template <class R>
Tensor<R> sobel_loss(const Tensor<R>& logits, const Tensor<R>& target, const Tensor<R>& weight = {}) {
  require_shape("sobel_loss", "the target", target, logits.shape());
  const auto inside = [](const Tensor<R>& x) {
    return slice(slice(x, 1, 1, x.shape()[1] - 2), 2, 1, x.shape()[2] - 2);
  };
  const Stencil across(3, {-1, 0, 1, -2, 0, 2, -1, 0, 1}), down(3, {-1, -2, -1, 0, 0, 0, 1, 2, 1});
  const Tensor<R> miss = target - sigmoid(logits);
  const Tensor<R> slopes = inside(abs(fixed_filter<R>(miss, across)) + abs(fixed_filter<R>(miss, down)));
  if (!weight) return weighted_mean(slopes, weight);
  return weighted_mean(slopes, inside(greater(fixed_filter<R>(weight, Stencil(3, {1, 1, 1, 1, 1, 1, 1, 1, 1})), 8.5)));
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
