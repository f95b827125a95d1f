#pragma once

// The two fused halves of a ConvNeXt V2 block.

#include <forgery/ops/convolution.hpp>
#include <forgery/ops/normalize.hpp>

namespace forgery {

/// A 7x7 convolution of each channel by a [7, 7, 1, channels] weight, then layer norm if `norm` is given.
template <class T>
Tensor<T> depthwise_conv(const Tensor<T>& x, const Tensor<Real<T>>& weight, const Tensor<Real<T>>& bias,
                         const Affine<Real<T>>& norm = {}) {
  const Device& device = common_device("depthwise_conv", weight, x, bias);
  const kernel::Extent extent = extent_of("depthwise_conv", x);
  const int channels = channels_of(x);
  require_shape("depthwise_conv", "the weight", weight, {kernel::depthwise_size, kernel::depthwise_size, 1, channels});
  require_shape("depthwise_conv", "the bias", bias, {channels});
  if (norm.weight) detail::check_affine("depthwise_conv", x, norm);

  const bool record = recording(x, weight, bias, norm);
  const Tensor<T> before_norm = record && norm.weight ? Tensor<T>(device, x.shape()) : Tensor<T>();
  Tensor<T> out(device, x.shape());
  launch(device, kernel::Depthwise<T>{extent, channels, x.data(), weight.data(), false, bias.data(), nullptr,
                                      norm.weight.data(), norm.bias.data(), before_norm.data(), out.data()});
  if (record) {
    on_backward(out, [=](const Tensor<T>& outer) {
      const Tensor<T> g = before_norm ? detail::layer_norm_backward(before_norm, norm, outer) : outer;
      if (bias.tracked()) GradientOf(bias).add(sum(g, {0, -2}));
      if (weight.tracked()) {
        launch(g.device(), kernel::DepthwiseWeightGradient<T>{extent, channels, x.data(), g.data(),
                                                              GradientOf(weight).buffer(g.device()).data()});
      }
      GradientOf(x).add_fused([&](const Tensor<T>& addend) {
        Tensor<T> dx(g.device(), g.shape());
        launch(g.device(), kernel::Depthwise<T>{.extent = extent,
                                                .channels = channels,
                                                .in = g.data(),
                                                .weight = weight.data(),
                                                .flipped = true,
                                                .addend = addend.data(),
                                                .out = dx.data()});
        return dx;
      });
    });
  }
  return out;
}

/// residual + project(GRN(GELU(expand(x)))), with 1x1 weights. GRN makes no pass of its own over the wide map: its
/// sums come from the first product's epilogue, and its scale is applied as the second product loads its input.
template <class T>
Tensor<T> grn_mlp(const Tensor<T>& x, const ConvWeights<T>& expand, const Affine<Real<T>>& grn,
                  const ConvWeights<T>& project, const Tensor<T>& residual = {}) {
  using R = Real<T>;
  const kernel::ConvInput<T> narrow = detail::conv_input<T>({x}, expand);
  require(expand.size() == 1 && project.size() == 1, "grn_mlp: the weights ", expand.weight().shape(), " and ",
          project.weight().shape(), " are not both 1x1");
  const bool record = recording(x, expand, grn, project, residual);
  const Tensor<T> before_gelu = record ? Tensor<T>(x.device(), x.shape().with(-1, expand.outputs())) : Tensor<T>();
  Tensor<R> squares(x.device(), {narrow.extent.batch, 1, 1, expand.outputs()});
  const Tensor<T> hidden =
      detail::convolve({.in = narrow, .before_activation = before_gelu.data(), .square_sums = squares.data()}, expand,
                       {.activation = Activation::gelu});
  detail::check_affine("grn_mlp", hidden, grn);

  // The tape runs backward: the second product's step, then those of response_scale(), then the first product's.
  struct Handover {
    Tensor<R> scale;
    Tensor<T> gradient;  // of the scaled hidden map
  };
  const auto handover = std::make_shared<Handover>();
  if (record) {
    on_backward(squares, [=](const Tensor<R>& dsquares) {
      const Tensor<R> twice = dsquares * 2;
      const kernel::ChannelAffine<T> k{.b = hidden.data(), .b_scale = twice.data(), .gelu_input = before_gelu.data()};
      detail::conv_backward<T>({x}, expand, detail::channel_affine(handover->gradient, handover->scale, k));
    });
  }
  handover->scale = response_scale(squares, grn.weight);
  kernel::ConvInput<T> wide = detail::conv_input<T>({hidden}, project);
  wide.scale = handover->scale.data();
  wide.shift = grn.bias.data();
  Tensor<T> out = detail::convolve({.in = wide}, project, {.addend = residual});
  if (record) {
    on_backward(out, [=, dresidual = GradientOf(residual)](const Tensor<T>& g) {
      dresidual.add(g);
      detail::add_weight_gradients(wide, project, g);
      handover->gradient = detail::conv_input_gradient(project, g, 0, project.inputs());
      const auto [sums, products] =
          detail::channel_sums(hidden, handover->scale.shape(), {.gradient = handover->gradient.data()});
      GradientOf(grn.bias).add(sum(sums, {0, -2}));
      GradientOf(handover->scale).add(products);
    });
  }
  return out;
}

}  // namespace forgery
