#pragma once

// The ConvNeXt V2 encoder (Woo et al. 2023). Parameters carry timm's names.

#include <forgery/nn/norms.hpp>
#include <forgery/ops/convnext.hpp>
#include <optional>

namespace forgery {

inline constexpr double convnext_deviation = 0.02;

template <class T>
class ConvNextBlock : public Module<T> {
public:
  explicit ConvNextBlock(int width)
      : norm_(width),
        expand_(width, 4 * width, true, convnext_deviation),
        grn_(4 * width),
        project_(4 * width, width, true, convnext_deviation) {
    const Shape taps{kernel::depthwise_size, kernel::depthwise_size, 1, width};
    this->add_parameter({"conv_dw.weight", &weight_, taps, ParameterKind::conv, {0, 0, convnext_deviation}});
    this->add_parameter({"conv_dw.bias", &bias_, {width}});
    this->add_child("norm", norm_);
    this->add_child("mlp.fc1", expand_);
    this->add_child("mlp.grn", grn_);
    this->add_child("mlp.fc2", project_);
  }

  Tensor<T> forward(const Tensor<T>& x) const {
    return grn_mlp(depthwise_conv(x, weight_, bias_, norm_.affine), expand_.weights().fine, grn_.affine,
                   project_.weights().fine, x);
  }

private:
  Tensor<Real<T>> weight_, bias_;
  LayerNorm<T> norm_;
  Linear<T> expand_;
  GlobalResponseNorm<T> grn_;
  Linear<T> project_;
};

/// Halves the resolution, unless `inputs` is 0, and applies `depth` blocks.
template <class T>
class ConvNextStage : public Module<T> {
public:
  ConvNextStage(int inputs, int width, int depth) {
    if (inputs > 0) {
      this->add_child("downsample.0", norm_.emplace(inputs));
      this->add_child("downsample.1", halve_.emplace(ConvConfig{inputs, width, 2, 2, true, {}, convnext_deviation}));
    }
    for (int i = 0; i < depth; ++i) this->append_child("blocks", blocks_, width);
  }

  /// The optional `hint` is added to the first block's input.
  Tensor<T> forward(Tensor<T> x, const Tensor<T>& hint = {}) const {
    if (halve_) {
      x = halve_->forward(norm_->forward(x), {.addend = hint});
    } else if (hint) {
      x = x + hint;
    }
    for (const ConvNextBlock<T>& block : blocks_) x = block.forward(x);
    return x;
  }

private:
  std::optional<LayerNorm<T>> norm_;
  std::optional<Conv2d<T>> halve_;
  std::deque<ConvNextBlock<T>> blocks_;
};

/// One value for each of the strides 4, 8, 16 and 32.
template <class Value>
using Scales = std::array<Value, 4>;

template <class T>
class ConvNextV2 : public Module<T> {
public:
  ConvNextV2(const Scales<int>& depths, const Scales<int>& widths)
      : stem_({3, widths[0], 4, 4, true, {}, convnext_deviation}), stem_norm_(widths[0]) {
    this->add_child("stem.0", stem_);
    this->add_child("stem.1", stem_norm_);
    for (int i = 0; i < 4; ++i) this->append_child("stages", stages_, i > 0 ? widths[i - 1] : 0, widths[i], depths[i]);
  }

  /// `image` is normalized RGB. Each hint that is present is added to its stage's input.
  Scales<Tensor<T>> forward(const Tensor<T>& image, const Scales<Tensor<T>>& hints = {}) const {
    Scales<Tensor<T>> features;
    Tensor<T> x = stem_norm_.forward(stem_.forward(image));
    for (int i = 0; i < 4; ++i) x = features[i] = stages_[i].forward(std::move(x), hints[i]);
    return features;
  }

private:
  Conv2d<T> stem_;
  LayerNorm<T> stem_norm_;
  std::deque<ConvNextStage<T>> stages_;
};

}  // namespace forgery
