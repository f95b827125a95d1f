#pragma once

#include <forgery/nn/attention.hpp>
#include <forgery/nn/norms.hpp>
#include <forgery/ops/filters.hpp>
#include <optional>

namespace forgery {

/// Which parts ContextFeatures has. It needs `rgb` or `noise`.
struct ContextParts {
  bool rgb = true;
  bool noise = true;
  bool frequency = true;
  bool dual_attention = true;
};

/// HPUNet's stem. Colour and noise features are mixed under dual attention, and then joined by frequency features.
template <class T>
class ContextFeatures : public Module<T> {
  using R = Real<T>;

public:
  ContextFeatures(int width, int stride, const ContextParts& parts = {})
      : mix_({parts.rgb && parts.noise ? 2 * width : width, width}),
        join_({parts.frequency ? 2 * width : width, width}) {
    require(parts.rgb || parts.noise, "ContextFeatures: it needs the RGB branch or the noise branch");
    const auto add_branch = [&](const char* name, std::optional<ConvNorm<T>>& branch, int inputs) {
      this->add_child(name, branch.emplace(ConvConfig{inputs, width, 3, stride}, ConvNormOptions{.numbered = true}));
    };
    if (parts.rgb) add_branch("rgb", rgb_, 3);
    if (parts.noise) add_branch("noise", noise_, 9);
    if (parts.frequency) add_branch("frequency", frequency_, 9);
    this->add_child("mix", mix_);
    if (parts.dual_attention) this->add_child("attention", attention_.emplace(width));
    this->add_child("join", join_);
  }

  /// `images` is RGB in [0, 1].
  Tensor<T> forward(const Tensor<R>& images) const {
    Sources<T> parts;
    if (rgb_) parts.push_back(rgb_->forward(cast<T>(linear(images, 2, -1))));
    if (noise_) parts.push_back(noise_->forward(residuals(images)));
    parts = {mix_.forward(parts)};
    if (attention_) parts = {attention_->forward(parts.front())};
    if (frequency_) parts.push_back(frequency_->forward(bands(images)));
    return join_.forward(parts);
  }

  /// See DualAttention::feed_back().
  void feed_back(double accuracy, double pixel_f1) {
    if (attention_) attention_->feed_back(accuracy, pixel_f1);
  }

private:
  /// Three SRM residuals of red, then of green and of blue.
  static Tensor<T> residuals(const Tensor<R>& images) {
    Sources<T> columns;
    for (const Stencil& filter : srm_filters(255)) {
      columns.push_back(reshape(fixed_filter<T>(images, filter, Response::clamped, 3), {images.size(), 1}));
    }
    return reshape(concatenate(columns), images.shape().with(-1, 9));
  }

  static Sources<T> bands(const Tensor<R>& images) {
    Sources<T> all;
    for (const int dilation : {1, 2, 4}) all.push_back(fixed_filter<T>(images, laplacian(255.0 / 32, dilation)));
    return all;
  }

  std::optional<ConvNorm<T>> rgb_, noise_, frequency_;
  ConvNorm<T> mix_, join_;
  std::optional<DualAttention<T>> attention_;
};

}  // namespace forgery
