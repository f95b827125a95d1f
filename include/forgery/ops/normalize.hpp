#pragma once

#include <forgery/ops/joined_batch.hpp>

namespace forgery {

/// A scale and a shift for each channel.
template <class R>
struct Affine {
  Tensor<R> weight, bias;

  bool tracked() const { return weight.tracked() || bias.tracked(); }
};

namespace detail {

template <class T>
const Device& check_affine(std::string_view op, const Tensor<T>& x, const Affine<Real<T>>& affine) {
  require(affine.weight && affine.bias, op, ": the weights are absent; initialize() or load the layer first");
  require_shape(op, "the weight", affine.weight, {channels_of(x)});
  require_shape(op, "the bias", affine.bias, {channels_of(x)});
  return common_device(op, x, affine.weight, affine.bias);
}

/// Fills in the sizes and outputs of `k`, and launches it. `shape` is that of each result: one row per group.
template <class T>
std::pair<Tensor<Real<T>>, Tensor<Real<T>>> channel_sums(const Tensor<T>& x, const Shape& shape,
                                                         kernel::ChannelSums<T> k) {
  const Tensor<Real<T>> sums(x.device(), shape), products(x.device(), shape);
  k.channels = channels_of(x);
  k.groups = shape.count() / k.channels;
  k.pixels = x.size() / shape.count();
  k.x = x.data();
  k.sums = sums.data();
  k.products = products.data();
  launch(x.device(), k);
  return {sums, products};
}

/// The same for a scale of `a` that has one row per group.
template <class T>
Tensor<T> channel_affine(const Tensor<T>& a, const Tensor<Real<T>>& scale, kernel::ChannelAffine<T> k) {
  Tensor<T> out(a.device(), a.shape());
  k.channels = channels_of(a);
  k.groups = scale.size() / k.channels;
  k.pixels = a.size() / scale.size();
  k.a = a.data();
  k.a_scale = scale.data();
  k.out = out.data();
  launch(a.device(), k);
  return out;
}

/// Adds the parameters' gradients, and returns that of x.
template <class T>
Tensor<T> layer_norm_backward(const Tensor<T>& x, const Affine<Real<T>>& affine, const Tensor<T>& g) {
  const int channels = channels_of(x);
  Tensor<T> dx(x.device(), x.shape());
  const Tensor<Real<T>> parameters(x.device(), {2, channels});
  launch(x.device(), kernel::LayerNormGradient<T>{x.size() / channels, channels, x.data(), affine.weight.data(),
                                                  g.data(), dx.data(), parameters.data()});
  GradientOf(affine.weight).add(parameters.view({channels}));
  GradientOf(affine.bias).add(parameters.view({channels}, channels));
  return dx;
}

}  // namespace detail

/// x scale + shift. The two have one shape: [channels], or [batch, 1, 1, channels].
template <class T>
Tensor<T> scale_channels(const Tensor<T>& x, const Tensor<Real<T>>& scale, const Tensor<Real<T>>& shift = {}) {
  common_device("scale_channels", scale, x, shift);
  const Shape shared{channels_of(x)}, per_image{x.shape()[0], 1, 1, channels_of(x)};
  require_shape("scale_channels", "the scale", scale, scale.shape().rank() == 1 ? shared : per_image);
  require_shape("scale_channels", "the shift", shift, scale.shape());
  Tensor<T> out = detail::channel_affine(x, scale, {.shift = shift.data()});
  if (recording(x, scale, shift)) {
    on_backward(out, [x, scale, dshift = GradientOf(shift)](const Tensor<T>& g) {
      GradientOf(x).add_fused(
          [&](const Tensor<T>& addend) { return detail::channel_affine(g, scale, {.b = addend.data()}); });
      if (!scale.tracked() && !dshift) return;
      const auto [sums, products] = detail::channel_sums(x, scale.shape(), {.gradient = g.data()});
      GradientOf(scale).add(products);
      dshift.add(sums);
    });
  }
  return out;
}

/// The sum of squares of each image's channels, as [batch, 1, 1, channels].
template <class T>
Tensor<Real<T>> square_sums(const Tensor<T>& x) {
  auto out = detail::channel_sums(x, {extent_of("square_sums", x).batch, 1, 1, channels_of(x)}, {}).second;
  if (recording(x)) {
    on_backward(out, [x](const Tensor<Real<T>>& g) { GradientOf(x).add(scale_channels(x, g * 2)); });
  }
  return out;
}

/// Global response normalization's factor for each image and channel, from square_sums().
template <class R>
Tensor<R> response_scale(const Tensor<R>& squares, const Tensor<R>& weight) {
  const Tensor<R> energy = sqrt(squares);
  return weight * (energy / (mean(energy, over_channels) + 1e-6)) + 1;
}

/// Over the channels of each pixel.
template <class T>
Tensor<T> layer_norm(const Tensor<T>& x, const Affine<Real<T>>& affine) {
  Tensor<T> out(detail::check_affine("layer_norm", x, affine), x.shape());
  launch(x.device(), kernel::LayerNorm<T>{x.size() / channels_of(x), channels_of(x), x.data(), affine.weight.data(),
                                          affine.bias.data(), out.data()});
  if (recording(x, affine)) {
    on_backward(out, [x, affine](const Tensor<T>& g) { GradientOf(x).add(detail::layer_norm_backward(x, affine, g)); });
  }
  return out;
}

inline constexpr double batch_norm_epsilon = 1e-5;

template <class T>
struct BatchNormOptions {
  bool relu = false;
  Tensor<T> addend;                                ///< Added before the ReLU.
  Tensor<Real<T>> running_mean, running_variance;  ///< If present, moved a tenth of the way to this batch's.
};

/// With the statistics of this batch, as in training, or of the whole JoinedBatch.
template <class T>
Tensor<T> batch_norm(const Tensor<T>& x, const Affine<Real<T>>& affine, const BatchNormOptions<T>& options = {}) {
  using R = Real<T>;
  detail::check_affine("batch_norm", x, affine);
  common_device("batch_norm", x, options.addend);
  require_shape("batch_norm", "the addend", options.addend, x.shape());
  const Shape per_channel{channels_of(x)};
  const double count = static_cast<double>(x.size()) / channels_of(x) / batch_share();
  require(count > 1, "batch_norm: training needs more than one value per channel, but got ", x.shape());

  const bool record = recording(x, affine, options.addend);
  Tensor<R> centre, precision, scale;
  Tensor<T> out;
  {
    const Tape::Pause pause;
    centre = joined_mean(mean(x, {0, -2}).view(per_channel));
    const Tensor<R> variance =
        joined_sum(detail::channel_sums(x, per_channel, {.centre = centre.data()}).second) / count;
    if (options.running_mean) {
      blend(options.running_mean, 0.9, centre, 0.1);
      blend(options.running_variance, 0.9, variance, 0.1 * count / (count - 1));
    }
    precision = full<R>(x.device(), {}, 1) / sqrt(variance + batch_norm_epsilon);
    scale = affine.weight * precision;
    const Tensor<R> shift = affine.bias - centre * scale;
    out = detail::channel_affine(x, scale,
                                 {.b = options.addend.data(),
                                  .shift = shift.data(),
                                  .activation = options.relu ? Activation::relu : Activation::none});
  }
  if (record) {
    const Tensor<T> gate = options.relu ? out.detached() : Tensor<T>();
    on_backward(out, [=, daddend = GradientOf(options.addend)](const Tensor<T>& g) {
      if (daddend) daddend.add(gate ? map("batch_norm", Formula::relu_slope, g, gate) : g);
      const auto [sums, products] =
          detail::channel_sums(x, per_channel, {.centre = centre.data(), .gradient = g.data(), .gate = gate.data()});
      const Tensor<R> dweight = products * precision;
      GradientOf(affine.weight).add(dweight);
      GradientOf(affine.bias).add(sums);
      if (!x.tracked()) return;
      const Tensor<R> pull = scale / -count, x_scale = pull * joined_sum(dweight) * precision;
      const Tensor<R> shift = pull * joined_sum(sums) - centre * x_scale;
      GradientOf(x).add(detail::channel_affine(
          g, scale, {.gate = gate.data(), .b = x.data(), .b_scale = x_scale.data(), .shift = shift.data()}));
    });
  }
  return out;
}

}  // namespace forgery
