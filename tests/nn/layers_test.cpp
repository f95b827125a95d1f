#include <forgery/nn/context_features.hpp>
#include <forgery/nn/interaction.hpp>
#include <forgery/nn/meac.hpp>
#include <forgery/nn/traces.hpp>
#include <forgery/nn/upernet.hpp>
#include <forgery/train/adamw.hpp>

#include "support/checks.hpp"
#include "support/tensors.hpp"

using namespace forgery;

namespace {

Tensor<float> noise(const Device& device, const Shape& shape) {
  Random random(shape.count());
  return test::random_tensor<float>(device, shape, random, 0, 1);
}

/// A layer works on its own if it can be trained towards a target, and still gives that result once frozen.
template <class Layer, class Forward>
void check_learns(Layer&& layer, const Shape& expected, Forward forward) {
  const Device device = cpu_device({.threads = 1});
  layer.initialize(device);
  AdamW<float> optimizer(layer);
  const auto loss = [&] {
    const Tensor<float> out = forward(layer, [&](const Shape& shape) { return noise(device, shape); });
    REQUIRE(out.shape() == expected);
    return mean((out - 2) * (out - 2));
  };
  const float before = loss().item();
  for (int step = 0; step < 100; ++step) {
    Tape tape;
    tape.backward(loss());
    optimizer.step(0.03);
  }
  CHECK(loss().item() < before / 2);
  layer.freeze();
  CHECK(loss().item() < before / 2);
}

}  // namespace

TEST_CASE("each block is a layer that works on its own") {
  const auto plain = [](auto& layer, auto input) { return layer.forward(input({2, 8, 6, 4})); };
  check_learns(Conv2d<float>({4, 5, 3, 2}), {2, 4, 3, 5}, plain);
  check_learns(ConvNorm<float>({4, 5, 3}), {2, 8, 6, 5}, plain);
  check_learns(BatchNorm<float>(4), {2, 8, 6, 4}, plain);
  check_learns(LayerNorm<float>(4), {2, 8, 6, 4}, plain);
  check_learns(GlobalResponseNorm<float>(4), {2, 8, 6, 4}, plain);
  check_learns(ConvNextBlock<float>(4), {2, 8, 6, 4}, plain);
  check_learns(ResidualBlock<float>(4), {2, 8, 6, 4}, plain);
  check_learns(ExternalAttention<float>(4), {2, 8, 6, 4}, plain);
  check_learns(DualAttention<float>(4), {2, 8, 6, 4}, plain);
  check_learns(Meac<float>(4, 3), {2, 8, 6, 1}, [](auto& layer, auto input) {
    return layer.forward(input({2, 8, 6, 4}), input({2, 8, 6, 3})).logits;
  });
  check_learns(PyramidPooling<float>(4, 2), {2, 8, 6, 2}, [](auto& layer, auto input) {
    return layer.forward({input({2, 8, 6, 4})}).back();
  });
  check_learns(FeaturePyramid<float>({4}, 2), {2, 8, 6, 2}, [](auto& layer, auto input) {
    return layer.forward(std::vector<Sources<float>>{{input({2, 8, 6, 4})}}, input({2, 4, 3, 2}));
  });
  const auto on_image = [](auto& layer, auto input) { return layer.forward(input({2, 16, 24, 3})); };
  check_learns(NoiseBranch<float>(4, 5), {2, 4, 6, 5}, on_image);
  check_learns(ContextFeatures<float>(4, 2), {2, 8, 12, 4}, on_image);
  check_learns(BlockSpectrumBranch<float>(4, 5), {2, 2, 3, 5}, on_image);
}

TEST_CASE("t-CBAM moves values of either sign toward zero, and never past it") {
  const Device device = reference_device();
  ThresholdCbam<double> layer(5);
  layer.initialize(device);
  Random random(3);
  const Tensor<double> x = test::random_tensor<double>(device, {2, 4, 6, 5}, random), y = layer.forward(x);
  CHECK(layer.forward(-x).download() == (-y).download());
  CHECK(maximum(abs(y) - abs(x)).item() < 0);
  CHECK(maximum(-(x * y)).item() == 0);
  CHECK(maximum(-y).item() > 0);
}

TEST_CASE("the fused MLP equals its separate layers") {
  const Device device = reference_device();
  Random random(5);
  const auto draw = [&](const Shape& shape) { return test::random_tensor<double>(device, shape, random); };
  GlobalResponseNorm<double> grn(8);
  grn.affine = {draw({8}), draw({8})};
  const ConvWeights<double> expand(draw({1, 1, 3, 8}), draw({8})), project(draw({1, 1, 8, 3}), draw({3}));
  const Tensor<double> x = draw({2, 3, 4, 3}), separate = x + conv({grn.forward(gelu(conv({x}, expand)))}, project);
  CHECK(test::relative_error(grn_mlp(x, expand, grn.affine, project, x).download(), separate.download()) < 1e-14);
}

TEST_CASE("a layer without weights says so") {
  const Tensor<float> x = noise(cpu_device(), {1, 2, 2, 4});
  test::check_error(ErrorCode::invalid_argument, "initialize()", [&] { Conv2d<float>({4, 4}).forward(x); });
  test::check_error(ErrorCode::invalid_argument, "initialize()", [&] { ConvNextBlock<float>(4).forward(x); });
  test::check_error(ErrorCode::invalid_argument, "initialize()", [&] { LayerNorm<float>(4).forward(x); });
}

TEST_CASE("AdamW follows its equations on every back end, with clipping, groups and decay") {
  std::vector<Device> devices = test::cpu_devices();
  devices.push_back(reference_device());
  for (const Device& device : devices) {
    Linear<float> layer(3, 7);
    layer.set_parameters(device, [](const auto& parameter) { return std::vector<float>(parameter.shape.count(), 2); });
    AdamW<float> optimizer(
        layer,
        {.decay = 0.5, .decay_vectors = false, .max_gradient_norm = 7, .slow_prefix = "bias", .slow_share = 0.1});
    double weight = 2, bias = 2, mean = 0, variance = 0;
    for (int step = 1; step <= 3; ++step) {
      fill(optimizer.gradients(), 0);
      for (const Tensor<float>& parameter : {layer.weight, layer.bias}) fill(parameter.gradient(), step);
      const double norm = step * std::sqrt(28), gradient = step * std::min(1.0, 7 / norm);
      CHECK(optimizer.step(0.1).item() == doctest::Approx(norm));
      mean = 0.9 * mean + 0.1 * gradient;
      variance = 0.999 * variance + 0.001 * gradient * gradient;
      const double move = mean / (1 - std::pow(0.9, step)) / std::sqrt(variance / (1 - std::pow(0.999, step)));
      weight -= 0.1 * (0.5 * weight + move);
      bias -= 0.01 * move;
      CHECK(layer.weight.download().back() == doctest::Approx(weight));
      CHECK(layer.bias.download().back() == doctest::Approx(bias));
      CHECK(layer.bias.gradient().download().back() == 0);
    }
  }
}
