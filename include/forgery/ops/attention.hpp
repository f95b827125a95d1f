#pragma once

#include <forgery/ops/convolution.hpp>
#include <forgery/ops/normalize.hpp>
#include <forgery/ops/softmax.hpp>

namespace forgery {

/// x plus what it reads from a memory, whose slots have `keys` and `values`: two 1x1 convolutions without bias.
/// The attention is a softmax over each image's pixels, which is then made to sum to 1 over the slots.
template <class T>
Tensor<T> external_attention(const Tensor<T>& x, const ConvWeights<T>& keys, const ConvWeights<T>& values) {
  const kernel::Extent extent = extent_of("external_attention", x);
  const int channels = channels_of(x), slots = keys.outputs();
  const Device& device = common_device("external_attention", x, keys.weight(), values.weight());
  require(keys.weight().shape() == Shape{1, 1, channels, slots} &&
              values.weight().shape() == Shape{1, 1, slots, channels} && !keys.bias() && !values.bias(),
          "external_attention: the keys ", keys.weight().shape(), " and the values ", values.weight().shape(),
          " must fit ", x.shape(), " and have no bias");
  if (!recording(x, keys, values)) {  // then the wide map of slots need never be stored
    Tensor<T> out(device, x.shape());
    launch(device, kernel::ExternalAttention<T>{extent.batch, x.shape().count(1, 3), channels, slots, x.data(),
                                                keys.weight().data(), values.weight().data(), out.data()});
    return out;
  }
  const Tensor<T> attention = softmax(conv({x}, keys), over_pixels);
  const Tensor<T> read = conv({attention}, values);
  return x + read / cast<T>(sum(attention, over_channels) + kernel::attention_epsilon);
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

/// relu(x - threshold), in one pass. The threshold broadcasts.
template <class T>
Tensor<T> soft_threshold(const Tensor<T>& x, const Tensor<T>& threshold) {
  Tensor<T> out = map("soft_threshold", Formula::relu_difference, x, threshold);
  if (recording(x, threshold)) {
    on_backward(out, [dx = GradientOf(x), dt = GradientOf(threshold), y = out.detached()](const Tensor<T>& g) {
      Tensor<T> passed = map("soft_threshold", Formula::relu_slope, g, y);
      if (dt) dt.add(-sum_to(passed, dt.shape()));
      detail::add_broadcast(dx, [&] { return passed; });
    });
  }
  return out;
}

/// Each image's channel means, followed by its channel maxima: [batch, 1, 1, 2 channels]. Going backward, the two
/// share one pass.
template <class T>
Tensor<Real<T>> mean_and_maximum(const Tensor<T>& x) {
  using R = Real<T>;
  extent_of("mean_and_maximum", x);
  const Tensor<R> top = maximum(x.detached(), over_pixels);
  Tensor<R> out = concatenate<R>({mean(x.detached(), over_pixels), top});
  if (recording(x)) {
    on_backward(out, [x, top](const Tensor<R>& g) {
      const int channels = channels_of(x);
      const Tensor<T> winners = map("mean_and_maximum", Formula::equal, x, cast<T>(top));
      const Tensor<R> spread = slice(g, -1, 0, channels) / static_cast<double>(x.shape().count(1, 3));
      const Tensor<R> share = slice(g, -1, channels, channels) / sum(winners, over_pixels);
      GradientOf(x).add_fused([&](const Tensor<T>& addend) {
        return detail::channel_affine(winners, share, {.b = addend.data(), .shift = spread.data()});
      });
    });
  }
  return out;
}

}  // namespace forgery
