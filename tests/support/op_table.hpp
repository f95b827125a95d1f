#pragma once

// One row per op. Each row gives the op its gradient check, its comparison with the reference back end on every other
// one, and its benchmark. An op is finished when it has a row here.

#include <forgery/nn/losses.hpp>
#include <forgery/ops/attention.hpp>
#include <forgery/ops/convnext.hpp>
#include <map>

#include "tensors.hpp"

namespace forgery::test {

/// Makes a row's inputs: seeded, tracked, and of one basic size.
template <class T>
class Inputs {
public:
  using R = Real<T>;

  Inputs(Device on, const Shape& size) : device(std::move(on)), shape(size), c(size[3]) {}

  Tensor<T> map(const Shape& size, double low = -2, double high = 2) { return input<T>(size, low, high); }
  Tensor<T> map() { return map(shape); }
  Tensor<T> map(Index channels) { return map(shape.with(3, channels)); }
  Tensor<T> positive() { return map(shape, 0.25, 3); }
  /// An addend that decides a ReLU's side. Near the kink, methods that round differently would flip gradients.
  Tensor<T> far_from_zero() { return tracked(sign(random_tensor<T>(device, shape, random)) * 8); }
  Tensor<R> real(const Shape& size, double low = -1, double high = 1) { return input<R>(size, low, high); }
  Tensor<R> weight(Index size, Index inputs, Index outputs) {
    const double bound = 1 / std::sqrt(static_cast<double>(size * size * inputs));
    return real({size, size, inputs, outputs}, -bound, bound);
  }
  Affine<R> affine(Index channels) { return {real({channels}, 0.5, 1.5), real({channels})}; }
  /// Zeros and ones, without a gradient.
  Tensor<R> mask() { return greater(random_tensor<R>(device, shape.with(3, 1), random), 0.3); }

  const Device device;
  const Shape shape;
  const Index c;
  Random random{7};
  /// Each input's gradient, in the order they were made.
  std::vector<std::function<std::vector<double>()>> gradients;
  /// For a gradient check: what to add to the input with that number.
  std::map<std::size_t, std::vector<double>> nudges;

private:
  template <class Value>
  Tensor<Value> input(const Shape& size, double low, double high) {
    return tracked(random_tensor<Value>(device, size, random, low, high));
  }

  template <class Value>
  Tensor<Value> tracked(Tensor<Value> tensor) {
    if constexpr (std::is_same_v<Value, double>) {
      if (nudges.contains(gradients.size()))
        tensor = tensor + Tensor<double>(device, tensor.shape(), nudges[gradients.size()]);
    }
    gradients.push_back([tensor = tensor.track()] { return values_of(tensor.gradient()); });
    return tensor;
  }
};

template <class T>
struct OpRow {
  using Op = std::function<Tensor<T>()>;

  std::string name;
  Op (*prepare)(Inputs<T>&);  ///< Makes the inputs, and returns the op on them.
  bool differentiable = true;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
/// INPUTS is a parenthesized capture list that draws from `in`.
#define FORGERY_ROW(NAME, INPUTS, ...)                                                                                \
  OpRow<T> {                                                                                                          \
    NAME,                                                                                                             \
        [](Inputs<T>& in) -> typename OpRow<T>::Op { return [FORGERY_BARE INPUTS] { return cast<T>(__VA_ARGS__); }; } \
  }
#define FORGERY_BARE(...) __VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)

template <class T>
OpRow<T> without_gradient(OpRow<T> row) {
  row.differentiable = false;
  return row;
}

// clang-format off
template <class T>
std::vector<OpRow<T>> op_table() {
  using Weights = ConvWeights<T>;
  return {
      FORGERY_ROW("linear", (x = in.map()), linear(x, 1.5, -0.25)),
      FORGERY_ROW("add", (a = in.map(), b = in.map()), a + b),
      FORGERY_ROW("subtract per channel", (a = in.map(), b = in.map(Shape{in.c})), a - b),
      FORGERY_ROW("multiply per pixel", (a = in.map(1), b = in.map()), a * b),
      FORGERY_ROW("divide per image", (a = in.map(), b = in.map({in.shape[0], 1, 1, in.c}, 1, 2)), a / b),
      FORGERY_ROW("gate", (a = in.map(), b = in.map()), gate(a, b)),
      FORGERY_ROW("abs", (x = in.map()), abs(x)),
      FORGERY_ROW("clamp", (x = in.map()), clamp(x, -0.5, 1)),
      FORGERY_ROW("sqrt", (x = in.positive()), sqrt(x)),
      FORGERY_ROW("exp", (x = in.map()), exp(x)),
      FORGERY_ROW("log", (x = in.positive()), log(x)),
      FORGERY_ROW("relu", (x = in.map()), relu(x)),
      FORGERY_ROW("gelu", (x = in.map(in.shape, -6, 6)), gelu(x)),
      FORGERY_ROW("sigmoid", (x = in.map(in.shape, -9, 9)), sigmoid(x)),
      FORGERY_ROW("softplus", (x = in.map(in.shape, -99, 99)), softplus(x)),
      without_gradient(FORGERY_ROW("sign", (x = in.map()), sign(x))),
      without_gradient(FORGERY_ROW("greater", (a = in.map(), b = in.map()), greater(a, b))),

      FORGERY_ROW("cast", (x = in.map()), cast<Real<T>>(x)),
      FORGERY_ROW("reshape", (x = in.map()), reshape(x, {x.size()})),
      FORGERY_ROW("slice", (x = in.map(in.c + 3)), slice(x, -1, 1, x.shape()[3] - 3)),
      FORGERY_ROW("concatenate", (a = in.map(), b = in.map(3)), concatenate<T>({a, b})),
      FORGERY_ROW("transpose", (x = in.map()), transpose(x, 1, 3)),
      FORGERY_ROW("unfold 2x2", (x = in.map({in.shape[0], 2 * in.shape[1], in.shape[2] + 1, in.c})), unfold(x, 2, 2)),
      FORGERY_ROW("unfold 3x3 by 2", (x = in.map()), unfold(x, 3, 2, 1)),

      FORGERY_ROW("sum", (x = in.positive()), sum(x)),
      FORGERY_ROW("mean over pixels", (x = in.positive()), mean(x, over_pixels)),
      FORGERY_ROW("mean over channels", (x = in.positive()), mean(x, over_channels)),
      FORGERY_ROW("maximum over pixels", (x = in.map(in.shape, -3, -1)), maximum(x, over_pixels)),
      FORGERY_ROW("maximum over channels", (x = in.map(in.shape, -3, -1)), maximum(x, over_channels)),
      FORGERY_ROW("square sums", (x = in.map()), square_sums(x)),

      FORGERY_ROW("enlarge", (x = in.map(), a = in.map({in.shape[0], 2 * in.shape[1], 2 * in.shape[2] + 1, in.c})),
                  resample(x, a.shape()[1], a.shape()[2], {.addend = a})),
      FORGERY_ROW("enlarge a mask", (x = in.map(1)), resample(x, 4 * x.shape()[1], 4 * x.shape()[2])),
      FORGERY_ROW("shrink", (x = in.map()), resample(x, 2, 3)),
      FORGERY_ROW("adaptive average pool", (x = in.map()), adaptive_average_pool(x, 6, 3)),

      FORGERY_ROW("scale channels", (x = in.map(), a = in.real({in.shape[0], 1, 1, in.c}), b = in.real({in.shape[0], 1, 1, in.c})),
                  scale_channels(x, a, b)),
      FORGERY_ROW("layer norm", (x = in.map(), norm = in.affine(in.c)), layer_norm(x, norm)),
      FORGERY_ROW("batch norm", (x = in.positive(), norm = in.affine(in.c)), batch_norm(x, norm)),
      FORGERY_ROW("batch norm, add, relu", (x = in.map(), a = in.map(), norm = in.affine(in.c)),
                  batch_norm(x, norm, {.relu = true, .addend = a})),

      FORGERY_ROW("conv 1x1, gelu", (x = in.map(), w = Weights(in.weight(1, in.c, 4 * in.c), in.real({4 * in.c}))),
                  conv({x}, w, {Activation::gelu})),
      FORGERY_ROW("conv 3x3, add", (x = in.map(), a = in.map(), w = Weights(in.weight(3, in.c, in.c), in.real({in.c}))),
                  conv({x}, w, {.addend = a})),
      FORGERY_ROW("conv 3x3, add, relu", (x = in.map(), a = in.far_from_zero(), w = Weights(in.weight(3, in.c, in.c), in.real({in.c}))),
                  conv({x}, w, {Activation::relu, a})),
      FORGERY_ROW("conv 3x3 of three sources", (a = in.map(2 * in.c), b = in.map(2), d = in.map(3), w = Weights(in.weight(3, 2 * in.c + 5, 17))),
                  conv({a, b, d}, w)),
      FORGERY_ROW("conv 7x7 to one channel", (a = in.map(1), b = in.map(1), w = Weights(in.weight(7, 2, 1))), conv({a, b}, w)),
      FORGERY_ROW("pyramid conv", (x = in.map(), coarse = in.map({in.shape[0], in.shape[1] / 2 + 1, in.shape[2] / 4 + 1, 6}), w = in.weight(3, in.c + 6, in.c)),
                  pyramid_conv({x, coarse}, PyramidWeights<T>(w, {}, {6}))),
      FORGERY_ROW("depthwise conv", (x = in.map(), w = in.weight(7, 1, in.c)), depthwise_conv(x, w, {})),
      FORGERY_ROW("depthwise conv, layer norm", (x = in.map(), w = in.weight(7, 1, in.c), b = in.real({in.c}), norm = in.affine(in.c)),
                  depthwise_conv(x, w, b, norm)),
      FORGERY_ROW("grn mlp", (x = in.map(), a = in.map(), up = Weights(in.weight(1, in.c, 4 * in.c), in.real({4 * in.c})), grn = in.affine(4 * in.c),
                              down = Weights(in.weight(1, 4 * in.c, in.c), in.real({in.c}))),
                  grn_mlp(x, up, grn, down, a)),

      FORGERY_ROW("softmax over channels", (x = in.map()), softmax(x)),
      FORGERY_ROW("softmax over pixels", (x = in.map()), softmax(x, over_pixels)),
      FORGERY_ROW("log sum exp", (x = in.map(in.shape, -99, 99)), log_sum_exp(x)),
      FORGERY_ROW("external attention", (x = in.map(), keys = Weights(in.weight(1, in.c, 64)), values = Weights(in.weight(1, 64, in.c))),
                  external_attention(x, keys, values)),
      FORGERY_ROW("external attention, 5 slots", (x = in.map(), keys = Weights(in.weight(1, in.c, 5)), values = Weights(in.weight(1, 5, in.c))),
                  external_attention(x, keys, values)),
      FORGERY_ROW("channel similarity", (x = in.map(in.shape, -1, 2)), channel_similarity(x)),
      FORGERY_ROW("mean and maximum", (x = in.map(in.shape, -3, -1)), mean_and_maximum(x)),
      FORGERY_ROW("soft threshold per channel", (x = in.map(), t = in.map({in.shape[0], 1, 1, in.c}, 0, 1)), soft_threshold(x, t)),
      FORGERY_ROW("soft threshold per pixel", (x = in.map(), t = in.map(in.shape.with(3, 1), 0, 1)), soft_threshold(x, t)),

      FORGERY_ROW("laplacian", (x = in.real(in.shape.with(3, 3))), fixed_filter<T>(x, laplacian(2, 4))),
      FORGERY_ROW("log laplacian", (x = in.real(in.shape.with(3, 3))), fixed_filter<T>(x, Stencil(3, {0, 1, 0, 1, -3, 1, 0, 1, 0}, 9), Response::log_magnitude)),
      FORGERY_ROW("clamped residual", (x = in.real(in.shape.with(3, 3))), fixed_filter<T>(x, Stencil(5, {-1, 2, -2, 2, -1, 2, -6, 9, -6, 2, -1, 2, -2, 2, -1}), Response::clamped, 6)),
      without_gradient(FORGERY_ROW("rarity", (x = in.real(in.shape, -70, 70)), rarity<T>(x))),

      FORGERY_ROW("binary cross-entropy", (x = in.real(in.shape.with(3, 1), -9, 9), t = in.mask(), w = in.mask()), binary_cross_entropy(x, t, w)),
      FORGERY_ROW("dice loss", (x = in.real(in.shape.with(3, 1), -9, 9), t = in.mask(), w = in.mask()), dice_loss(x, t, w)),
      FORGERY_ROW("cross-entropy", (x = in.real({in.shape[0], 1, 1, in.c}, -9, 9), t = in.real({in.shape[0], 1, 1, in.c}, 0, 1)), cross_entropy(x, t)),
      FORGERY_ROW("sobel loss", (x = in.real({in.shape[0], in.shape[1] + 2, in.shape[2] + 2, 1}, -3, 3)), sobel_loss(x, greater(x, 1))),
  };
}
// clang-format on

/// The output under a seeded weighting, so that each of its values has another gradient.
template <class T>
Tensor<T> weighted(const Tensor<T>& out) {
  Random random(11);
  return out * random_tensor<T>(out.device(), out.shape(), random, -0.5, 1);
}

/// An op's output, and then its inputs' gradients.
template <class T>
std::vector<std::vector<double>> results_of(const OpRow<T>& row, const Device& device, const Shape& shape) {
  Inputs<T> in(device, shape);
  const auto op = row.prepare(in);
  std::vector<std::vector<double>> results{values_of(op())};
  if (!row.differentiable) return results;
  Tape tape;
  tape.backward(weighted(op()));
  for (const auto& gradient : in.gradients) results.push_back(gradient());
  return results;
}

}  // namespace forgery::test
