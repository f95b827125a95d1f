#pragma once

#include <forgery/nn/attention.hpp>
#include <forgery/nn/norms.hpp>
#include <optional>

namespace forgery {

struct ProgressiveConfig {
  int width = 0;
  int coarser_width = 0;  ///< Of the level before; 0 for the first.
  int classes = 0;        ///< With 0, the level only decodes, and predicts nothing.
  /// If the level before predicts: for each class here, its parent's number there.
  std::vector<int> parents;
  bool threshold_cbam = true;
};

/// One level of HPUNet's decoder, with its detection and localization heads. The level before guides both.
template <class T>
class ProgressiveLevel : public Module<T> {
  using R = Real<T>;

public:
  struct Output {
    Tensor<T> decoded;
    Tensor<R> pooled;   ///< The mean and the maximum of `decoded`. Absent, like the rest, if nothing is predicted.
    Tensor<R> classes;  ///< Logits, [batch, 1, 1, classes].
    Tensor<R> mask;     ///< Logits, at the level's own size.
  };

  explicit ProgressiveLevel(const ProgressiveConfig& config) : parents_(config.parents), decode_(decoder(config)) {
    require(parents_.empty() || (std::ssize(parents_) == config.classes && std::ranges::min(parents_) >= 0),
            "ProgressiveLevel: each of the ", config.classes, " classes needs a parent");
    if (config.threshold_cbam) this->add_child("skip", skip_.emplace(config.width));
    this->add_child("decode", decode_);
    if (config.classes == 0) return;
    this->add_child("detect", detect_.emplace(2 * config.width, config.classes));
    this->add_child("locate.0", refine_.emplace(ConvConfig{config.width, config.width, 3}));
    this->add_child("locate.1", locate_.emplace(ConvConfig{config.width, 1}));
  }

  /// `features` has no negative values.
  Output forward(const Tensor<T>& features, const Output& coarser = {}) const {
    Sources<T> inputs{skip_ ? skip_->forward_magnitudes(features) : features};
    if (coarser.decoded) inputs.push_back(coarser.decoded);
    const Tensor<T> x = decode_.forward(std::exchange(inputs, {}));
    if (!detect_ || !refine_ || !locate_) return {x};

    const Tensor<R> pooled = mean_and_maximum(x);
    Tensor<R> classes = detect_->forward(pooled);
    if (!parents_.empty()) classes = classes * (conv({softmax(coarser.classes)}, to_children_) + 1);  // equation 2
    const Tensor<T> gated = coarser.mask ? x * cast<T>(sigmoid(resize_like(coarser.mask, x))) : x;    // equation 3
    return {x, pooled, classes, cast<R>(locate_->forward(refine_->forward(gated)))};
  }

private:
  static ConvConfig decoder(const ProgressiveConfig& config) {
    ConvConfig conv{config.width + config.coarser_width, config.width, 3};
    if (config.coarser_width > 0) conv.coarse = {config.coarser_width};
    return conv;
  }

  void on_device(const Device& device) override {
    if (parents_.empty()) return;
    const Shape shape{1, 1, std::ranges::max(parents_) + 1, std::ssize(parents_)};
    std::vector<R> is_parent(shape.count());
    for (std::size_t child = 0; child < parents_.size(); ++child) is_parent[parents_[child] * shape[3] + child] = 1;
    to_children_ = ConvWeights<R>(Tensor<R>(device, shape, is_parent));
  }

  std::vector<int> parents_;
  ConvWeights<R> to_children_;
  std::optional<ThresholdCbam<T>> skip_;
  ConvNorm<T> decode_;
  std::optional<Linear<R>> detect_;
  std::optional<ConvNorm<T>> refine_;
  std::optional<Conv2d<T>> locate_;
};

}  // namespace forgery
