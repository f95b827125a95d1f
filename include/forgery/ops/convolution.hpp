#pragma once

#include <forgery/ops/elementwise.hpp>
#include <forgery/ops/resample.hpp>

namespace forgery {

/// A [size, size, inputs, outputs] weight and an optional bias, packed for their device. Keep it to pack only once.
template <class T>
class ConvWeights {
public:
  ConvWeights() = default;
  explicit ConvWeights(const Tensor<Real<T>>& weight, const Tensor<Real<T>>& bias = {}) : weight_(weight), bias_(bias) {
    const Shape& shape = weight.shape();
    common_device("conv", weight, bias);
    require(shape.rank() == 4 && shape[0] == shape[1] && shape[0] % 2 == 1,
            "conv: expected a weight of [size, size, inputs, outputs] with an odd size, got ", shape);
    require_shape("conv", "the bias", bias, {shape[3]});
    packed_ = pack(false, 0, inputs());
  }

  const Tensor<Real<T>>& weight() const { return weight_; }
  const Tensor<Real<T>>& bias() const { return bias_; }
  const Tensor<std::byte>& packed() const { return packed_; }
  int size() const { return static_cast<int>(weight_.shape()[0]); }
  int inputs() const { return static_cast<int>(weight_.shape()[2]); }
  int outputs() const { return static_cast<int>(weight_.shape()[3]); }
  bool tracked() const { return weight_.tracked() || bias_.tracked(); }

  Tensor<std::byte> pack(bool transposed, int first_input, int input_count) const {
    std::size_t bytes = 0;
    kernel::PackWeights<T> k{weight_.data(), size(), inputs(), outputs(), transposed, first_input, input_count};
    k.bytes = &bytes;
    launch(weight_.device(), k);
    Tensor<std::byte> packed(weight_.device(), {static_cast<Index>(bytes)});
    k.packed = packed.data();
    launch(weight_.device(), k);
    return packed;
  }

private:
  Tensor<Real<T>> weight_, bias_;
  Tensor<std::byte> packed_;
};

/// What happens to a convolution's sums before they are stored.
template <class T>
struct Epilogue {
  Activation activation = Activation::none;
  Tensor<T> addend;  ///< Added before the activation.
};

namespace detail {

template <class T>
kernel::ConvInput<T> conv_input(const Sources<T>& sources, const ConvWeights<T>& weights) {
  kernel::ConvInput<T> in{extent_of("conv", sources.front()), weights.size()};
  const Shape& first = sources.front().shape();
  int channels = 0;
  for (const Tensor<T>& source : sources) {
    common_device("conv", source, weights.weight());
    require(source.shape().with(-1, 1) == first.with(-1, 1), "conv: the sources ", first, " and ", source.shape(),
            " differ in more than their channels");
    channels += in.channels[in.source_count] = channels_of(source);
    in.sources[in.source_count++] = source.data();
  }
  require(channels == weights.inputs(), "conv: the input ", first.with(-1, channels), " does not fit the weight ",
          weights.weight().shape());
  return in;
}

/// Launches `k` with these weights and epilogue.
template <class T>
Tensor<T> convolve(kernel::Conv<T> k, const ConvWeights<T>& weights, const Epilogue<T>& epilogue) {
  const auto [batch, height, width] = k.in.extent;
  Tensor<T> out(common_device("conv", weights.weight(), epilogue.addend), {batch, height, width, weights.outputs()});
  require_shape("conv", "the addend", epilogue.addend, out.shape());
  k.packed = weights.packed().data();
  k.outputs = weights.outputs();
  k.bias = weights.bias().data();
  k.addend = epilogue.addend.data();
  k.activation = epilogue.activation;
  k.out = out.data();
  launch(out.device(), k);
  return out;
}

/// The gradient of `count` input channels from `first` on, plus an optional addend.
template <class T>
Tensor<T> conv_input_gradient(const ConvWeights<T>& weights, const Tensor<T>& g, int first, int count,
                              const Tensor<T>& addend = {}) {
  const Tensor<std::byte> packed = weights.pack(true, first, count);
  Tensor<T> out(g.device(), g.shape().with(-1, count));
  launch(g.device(), kernel::Conv<T>{.in = {extent_of("conv", g), weights.size(), 1, {g.data()}, {channels_of(g)}},
                                     .packed = packed.data(),
                                     .outputs = count,
                                     .addend = addend.data(),
                                     .out = out.data()});
  return out;
}

template <class T>
void add_weight_gradients(const kernel::ConvInput<T>& in, const ConvWeights<T>& weights, const Tensor<T>& g) {
  if (weights.bias().tracked()) GradientOf(weights.bias()).add(sum(g, {0, -2}));
  if (!weights.weight().tracked()) return;
  launch(g.device(), kernel::ConvWeightGradient<T>{in, g.data(), weights.outputs(),
                                                   GradientOf(weights.weight()).buffer(g.device()).data()});
}

/// `g` is the gradient of the sums, before any activation.
template <class T>
void conv_backward(const Sources<T>& sources, const ConvWeights<T>& weights, const Tensor<T>& g) {
  add_weight_gradients(conv_input(sources, weights), weights, g);
  for (int first = 0; const Tensor<T>& source : sources) {
    GradientOf(source).add_fused(
        [&](const Tensor<T>& addend) { return conv_input_gradient(weights, g, first, channels_of(source), addend); });
    first += channels_of(source);
  }
}

}  // namespace detail

/// A convolution with stride 1 that keeps the height and width. It reads `sources` as if they were concatenated.
template <class T>
Tensor<T> conv(const Sources<T>& sources, const ConvWeights<T>& weights, const Epilogue<T>& epilogue = {}) {
  require(!sources.empty(), "conv: there is no input");
  const auto odd = [](const Tensor<T>& source) { return channels_of(source) % 2 == 1; };
  if (sources.size() > kernel::max_sources || std::any_of(sources.begin(), sources.end() - 1, odd)) {
    return conv({concatenate(sources)}, weights, epilogue);
  }
  const bool record = recording_any(sources) || recording(weights, epilogue.addend);
  const kernel::ConvInput<T> in = detail::conv_input(sources, weights);
  Tensor<T> kept;  // what the activation's slope is computed from
  if (record && epilogue.activation == Activation::gelu) {
    kept = Tensor<T>(sources.front().device(), sources.front().shape().with(-1, weights.outputs()));
  }
  Tensor<T> out = detail::convolve({.in = in, .before_activation = kept.data()}, weights, epilogue);
  if (record) {
    if (epilogue.activation == Activation::relu) kept = out.detached();
    const Formula slope = epilogue.activation == Activation::relu ? Formula::relu_slope : Formula::gelu_slope;
    on_backward(out, [sources, weights, kept, slope, daddend = GradientOf(epilogue.addend)](const Tensor<T>& g) {
      const Tensor<T> inner = kept ? map("conv", slope, g, kept) : g;
      daddend.add(inner);
      detail::conv_backward(sources, weights, inner);
    });
  }
  return out;
}

/// One convolution's weights, split for pyramid_conv(). `coarse` gives the channels of its last inputs.
template <class T>
struct PyramidWeights {
  ConvWeights<T> fine;
  std::vector<ConvWeights<T>> taps;  ///< For each coarse input, a 1x1 convolution to all taps' outputs.

  PyramidWeights() = default;
  PyramidWeights(const Tensor<Real<T>>& weight, const Tensor<Real<T>>& bias, const std::vector<int>& coarse) {
    const Shape& shape = weight.shape();
    Index first = shape[2];
    for (const int channels : coarse) first -= channels;
    fine = ConvWeights<T>(slice(weight, 2, 0, first), bias);
    const Index tap_count = shape[0] * shape[1];
    for (const int channels : coarse) {
      const auto by_tap = reshape(slice(weight, 2, first, channels), {tap_count, channels, shape[3]});
      taps.emplace_back(reshape(transpose(by_tap, 0, 1), {1, 1, channels, tap_count * shape[3]}));
      first += channels;
    }
  }
};

/// conv() over `sources`, the last of which are coarser and count as resized to the first one's size.
/// Both steps are linear, so their taps are multiplied at low resolution and only then resized, shifted and summed.
template <class T>
Tensor<T> pyramid_conv(const Sources<T>& sources, const PyramidWeights<T>& weights, Epilogue<T> epilogue = {}) {
  require(sources.size() > weights.taps.size(), "conv: expected more than ", weights.taps.size(), " inputs");
  const auto coarse = sources.end() - std::ssize(weights.taps);
  const kernel::Extent extent = extent_of("conv", sources.front());
  for (std::size_t level = 0; level < weights.taps.size(); ++level) {
    epilogue.addend = resample(conv({coarse[level]}, weights.taps[level]), extent.height, extent.width,
                               {.addend = epilogue.addend, .spread = weights.fine.size()});
  }
  return conv(Sources<T>(sources.begin(), coarse), weights.fine, epilogue);
}

}  // namespace forgery
