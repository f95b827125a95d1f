#pragma once

#include <forgery/nn/conv2d.hpp>

namespace forgery {

/// A layer whose parameters are one weight and one bias per channel.
template <class T>
class AffineLayer : public Module<T> {
public:
  Affine<Real<T>> affine;

protected:
  AffineLayer(int channels, double first_weight) {
    this->add_parameter({"weight", &affine.weight, {channels}, ParameterKind::vector, {first_weight}});
    this->add_parameter({"bias", &affine.bias, {channels}});
  }
};

/// Normalizes the channels of each pixel.
template <class T>
class LayerNorm : public AffineLayer<T> {
public:
  explicit LayerNorm(int channels) : AffineLayer<T>(channels, 1) {}

  Tensor<T> forward(const Tensor<T>& x) const { return layer_norm(x, this->affine); }
};

/// Scales each channel by its energy relative to the image's other channels. It starts as the identity.
template <class T>
class GlobalResponseNorm : public AffineLayer<T> {
public:
  explicit GlobalResponseNorm(int channels) : AffineLayer<T>(channels, 0) {}

  Tensor<T> forward(const Tensor<T>& x) const {
    detail::check_affine("GlobalResponseNorm", x, this->affine);
    const auto scale = response_scale(square_sums(x), this->affine.weight);
    return scale_channels(x, scale, full<Real<T>>(x.device(), scale.shape(), 0) + this->affine.bias);
  }
};

template <class T>
class BatchNorm : public AffineLayer<T> {
public:
  explicit BatchNorm(int channels, double first_weight = 1) : AffineLayer<T>(channels, first_weight) {
    this->add_parameter({"running_mean", &mean_, {channels}, ParameterKind::statistic});
    this->add_parameter({"running_var", &variance_, {channels}, ParameterKind::statistic, {1}});
    this->add_parameter({"num_batches_tracked", &batches_, {}, ParameterKind::counter});
  }

  /// relu(norm(x) + addend), where the ReLU and the addend are optional.
  Tensor<T> forward(const Tensor<T>& x, bool with_relu = false, const Tensor<T>& addend = {}) const {
    if (this->frozen()) {
      const Affine<Real<T>> fixed = as_affine();
      Tensor<T> out = scale_channels(x, fixed.weight, fixed.bias);
      if (addend) out = out + addend;
      return with_relu ? relu(out) : out;
    }
    Tensor<T> out = batch_norm(x, this->affine, {with_relu, addend, mean_, variance_});
    assign(batches_, batches_ + 1);
    return out;
  }

  /// What the layer comes to with its running statistics.
  Affine<Real<T>> as_affine() const {
    const auto scale = this->affine.weight / sqrt(variance_ + batch_norm_epsilon);
    return {scale, this->affine.bias - mean_ * scale};
  }

private:
  Tensor<Real<T>> mean_, variance_, batches_;
};

struct ConvNormOptions {
  bool relu = true;
  double first_weight = 1;  ///< Of the batch norm.
  bool numbered = false;    ///< Names the two layers "0" and "1", as PyTorch's Sequential does.
};

/// A convolution without bias, batch norm, and by default a ReLU. Frozen, it is a single convolution.
template <class T>
class ConvNorm : public Module<T> {
public:
  explicit ConvNorm(const ConvConfig& config, const ConvNormOptions& options = {})
      : conv_(without_bias(config)), norm_(config.outputs, options.first_weight), relu_(options.relu) {
    this->add_child(options.numbered ? "0" : "conv", conv_);
    this->add_child(options.numbered ? "1" : "batch_norm", norm_);
  }

  /// The addend joins after the norm and before the ReLU.
  Tensor<T> forward(const Sources<T>& sources, const Tensor<T>& addend = {}) const {
    if (this->frozen()) return conv_.forward(sources, {relu_ ? Activation::relu : Activation::none, addend});
    return norm_.forward(conv_.forward(sources), relu_, addend);
  }
  Tensor<T> forward(const Tensor<T>& x, const Tensor<T>& addend = {}) const { return forward(Sources<T>{x}, addend); }

private:
  static ConvConfig without_bias(ConvConfig config) {
    config.bias = false;
    return config;
  }

  void on_mode_change() override {
    if (this->frozen()) conv_.fold(norm_.as_affine());
  }

  Conv2d<T> conv_;
  BatchNorm<T> norm_;
  bool relu_;
};

}  // namespace forgery
