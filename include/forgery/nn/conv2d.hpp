#pragma once

#include <forgery/nn/module.hpp>
#include <forgery/ops/convolution.hpp>
#include <forgery/ops/normalize.hpp>

namespace forgery {

struct ConvConfig {
  int inputs = 0;
  int outputs = 0;
  int size = 1;  ///< An odd size pads by half of it; an even one does not pad, and needs a stride.
  int stride = 1;
  bool bias = true;
  /// The channels of the last inputs, if those come as separate, coarser maps that count as resized to the first.
  std::vector<int> coarse;
  double deviation = 0;  ///< If set, weights start normal and the bias at zero; otherwise both start as PyTorch's.
};

template <class T>
class Conv2d : public Module<T> {
public:
  explicit Conv2d(const ConvConfig& config, ParameterKind kind = ParameterKind::conv) : config_(config) {
    require(config.stride > 1 ? config.coarse.empty() : config.stride == 1 && config.size % 2 == 1, "Conv2d: size ",
            config.size, " does not go with stride ", config.stride);
    const Shape shape{config.size, config.size, config.inputs, config.outputs};
    const double bound = config.deviation > 0 ? 0 : 1 / std::sqrt(static_cast<double>(shape.count(0, 3)));
    this->add_parameter({"weight", &weight, shape, kind, {0, bound, config.deviation}});
    if (config.bias) this->add_parameter({"bias", &bias, {config.outputs}, ParameterKind::vector, {0, bound}});
  }

  Tensor<T> forward(const Tensor<T>& x, const Epilogue<T>& epilogue = {}) const {
    return forward(Sources<T>{x}, epilogue);
  }

  /// Reads `sources` as if they were concatenated.
  Tensor<T> forward(const Sources<T>& sources, const Epilogue<T>& epilogue = {}) const {
    if (config_.stride == 1) return pyramid_conv(sources, weights(), epilogue);
    const Tensor<T> x = concatenate(sources);
    require(channels_of(x) == config_.inputs, "conv: the input ", x.shape(), " does not fit the weight ",
            weight.shape());
    const int padding = config_.size % 2 == 1 ? config_.size / 2 : 0;
    return pyramid_conv({unfold(x, config_.size, config_.stride, padding)}, weights(), epilogue);
  }

  /// The packed weights: those kept by freeze(), or else fresh ones that carry gradients.
  PyramidWeights<T> weights() const { return this->frozen() ? frozen_weights_ : pack(weight, bias); }

  /// Has the next freeze() fold a scale and shift of the outputs into the weights.
  void fold(const Affine<Real<T>>& affine) { folded_ = affine; }

  Tensor<Real<T>> weight, bias;

private:
  PyramidWeights<T> pack(const Tensor<Real<T>>& taps, const Tensor<Real<T>>& shift) const {
    const Shape windows{1, 1, config_.size * config_.size * config_.inputs, config_.outputs};
    require(static_cast<bool>(taps), "Conv2d: the weights are absent; initialize() or load the layer first");
    return {config_.stride == 1 ? taps : reshape(taps, windows), shift, config_.coarse};
  }

  void on_mode_change() override {
    const Affine<Real<T>> affine = std::exchange(folded_, {});
    if (!this->frozen()) {
      frozen_weights_ = {};
    } else if (affine.weight) {
      frozen_weights_ = pack(weight * affine.weight, bias ? bias * affine.weight + affine.bias : affine.bias);
    } else {
      frozen_weights_ = pack(weight.detached(), bias ? bias.detached() : bias);
    }
  }

  ConvConfig config_;
  Affine<Real<T>> folded_;
  PyramidWeights<T> frozen_weights_;
};

/// A product with a matrix over the channels of [batch, height, width, channels].
template <class T>
class Linear : public Conv2d<T> {
public:
  Linear(int inputs, int outputs, bool with_bias = true, double deviation = 0)
      : Conv2d<T>({.inputs = inputs, .outputs = outputs, .bias = with_bias, .deviation = deviation},
                  ParameterKind::linear) {}
};

}  // namespace forgery
