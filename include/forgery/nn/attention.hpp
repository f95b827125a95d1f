#pragma once

// HPUNet's three attention layers. Each keeps the shape of its input.

#include <forgery/nn/conv2d.hpp>
#include <forgery/ops/attention.hpp>
#include <forgery/ops/convnext.hpp>

namespace forgery {

/// Attention to a small learned memory (Guo et al. 2021), so its cost is linear in the number of pixels.
template <class T>
class ExternalAttention : public Module<T> {
public:
  explicit ExternalAttention(int width, int slots = 64) : keys_(width, slots, false), values_(slots, width, false) {
    this->add_child("keys", keys_);
    this->add_child("values", values_);
  }

  Tensor<T> forward(const Tensor<T>& x) const {
    return external_attention(x, keys_.weights().fine, values_.weights().fine);
  }

private:
  Linear<T> keys_, values_;
};

/// External attention over positions, with channels weighted by how much they resemble the others. Weights above a
/// threshold grow by `alpha`, and those below one minus it shrink by `beta` (the paper's equation 1).
template <class T>
class DualAttention : public Module<T> {
  using R = Real<T>;

public:
  explicit DualAttention(int width, double alpha = 0.1, double beta = 0.1)
      : external_(width), alpha_(alpha), beta_(beta) {
    this->add_parameter({"threshold", &threshold_, {}, ParameterKind::statistic, {0.5}});
    this->add_child("external", external_);
  }

  Tensor<T> forward(const Tensor<T>& x) const {
    const Tensor<T> attended = external_.forward(x);
    const Tensor<R> similarity = channel_similarity(x), centred = similarity - mean(similarity, over_channels);
    const Tensor<R> weight = sigmoid(centred / sqrt(mean(centred * centred, over_channels) + 1e-5));
    const Tensor<R> gain = greater(weight, threshold_) * alpha_ - greater(1 - threshold_, weight) * beta_ + 1;
    return scale_channels(attended, weight * gain);
  }

  /// Call it after each validation: the better the model does, the fewer channels are adjusted.
  void feed_back(double accuracy, double pixel_f1) {
    fill(threshold_, std::clamp((accuracy + pixel_f1) / 2, 0.5, 0.95));
  }

private:
  ExternalAttention<T> external_;
  double alpha_, beta_;
  Tensor<R> threshold_;
};

/// t-CBAM: soft thresholding by channel, then by position. Each threshold is a mean magnitude times an attention
/// weight.
template <class T>
class ThresholdCbam : public Module<T> {
  using R = Real<T>;

public:
  explicit ThresholdCbam(int width)
      : squeeze_(width, hidden(width)), expand_(hidden(width), width), spatial_({2, 1, 7}) {
    this->add_child("channel.0", squeeze_);
    this->add_child("channel.2", expand_);
    this->add_child("spatial", spatial_);
  }

  Tensor<T> forward(const Tensor<T>& x) const { return sign(x) * forward_magnitudes(abs(x)); }

  /// The same in fewer passes, for a map without negative values, such as a ReLU's.
  Tensor<T> forward_magnitudes(const Tensor<T>& x) const { return by_position(by_channel(x)); }

private:
  static int hidden(int width) { return std::max(width / 4, 1); }

  Tensor<T> by_channel(const Tensor<T>& x) const {
    const auto judge = [&](const Tensor<R>& sizes) {
      return expand_.forward(squeeze_.forward(sizes, {Activation::relu}));
    };
    const int channels = channels_of(x);
    const Tensor<R> pooled = mean_and_maximum(x), typical = slice(pooled, -1, 0, channels);
    return soft_threshold(x, cast<T>(gate(typical, judge(typical) + judge(slice(pooled, -1, channels, channels)))));
  }

  Tensor<T> by_position(const Tensor<T>& x) const {
    const Tensor<R> largest = maximum(x, over_channels), typical = mean(x, over_channels);
    // With two inputs and one output, filtering each input and adding the two is far faster than the general kernel.
    const Tensor<R> filters = reshape(spatial_.weight, {7, 7, 1, 2});
    const Tensor<R> logits = sum(depthwise_conv(concatenate<R>({typical, largest}), filters, {}), over_channels);
    return soft_threshold(x, cast<T>(gate(typical, logits + spatial_.bias)));
  }

  Linear<R> squeeze_, expand_;
  Conv2d<T> spatial_;
};

}  // namespace forgery
