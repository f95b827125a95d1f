#pragma once

#include <forgery/ops/convolution.hpp>
#include <forgery/ops/normalize.hpp>
#include <forgery/ops/softmax.hpp>

namespace forgery {

/// x plus what it reads from a memory, whose slots have `keys` and `values`: two 1x1 convolutions without bias.
/// The attention is a softmax over each image's pixels, which is then made to sum to 1 over the slots.
template <class T>
Tensor<T> external_attention(const Tensor<T>& x, const ConvWeights<T>& keys, const ConvWeights<T>& values) {
  const Tensor<T> attention = softmax(conv({x}, keys), over_pixels);
  return x + conv({attention}, values) / cast<T>(sum(attention, over_channels) + 1e-12);
}

/// Each channel's mean cosine similarity to its image's other channels, as [batch, 1, 1, channels].
/// That is its product with the sum of all unit channels, less its own, so no matrix of all pairs is needed.
template <class T>
Tensor<Real<T>> channel_similarity(const Tensor<T>& x) {
  using R = Real<T>;
  const Tensor<R> squares = square_sums(x);
  const Tensor<R> inverse = full<R>(x.device(), {}, 1) / clamp(sqrt(squares), 1e-12, std::numeric_limits<R>::max());
  const Tensor<T> unit_sum = cast<T>(sum(scale_channels(x, inverse), over_channels));
  return (sum(x * unit_sum, over_pixels) - squares * inverse) * inverse / std::max(channels_of(x) - 1, 1);
}

/// Moves each value toward zero by its threshold, which is not negative and broadcasts, and stops there.
template <class T>
Tensor<T> soft_threshold(const Tensor<T>& x, const Tensor<T>& threshold) {
  return sign(x) * relu(abs(x) - threshold);
}

}  // namespace forgery
