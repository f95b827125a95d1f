#include <forgery/nn/losses.hpp>
#include <forgery/ops/convnext.hpp>

#include "support/checks.hpp"
#include "support/tensors.hpp"

using namespace forgery;

TEST_CASE("mismatched shapes give an error that names the op and the shapes") {
  const Device device = cpu_device();
  const auto ones = [&](const Shape& shape) { return full<float>(device, shape, 1); };
  const Tensor<float> x = ones({1, 4, 6, 8});
  const auto refused = [](std::string_view words, auto action) {
    test::check_error(ErrorCode::invalid_argument, words, action);
  };
  refused("add: the shapes [1, 4, 6, 8] and [5] do not broadcast", [&] { x + ones({5}); });
  refused("conv: the input [1, 4, 6, 8] does not fit the weight [3, 3, 7, 2]", [&] {
    conv({x}, ConvWeights<float>(ones({3, 3, 7, 2})));
  });
  refused("conv: the sources [1, 4, 6, 8] and [1, 4, 5, 2]", [&] {
    conv({x, ones({1, 4, 5, 2})}, ConvWeights<float>(ones({1, 1, 10, 2})));
  });
  refused("conv: the addend has the shape [1, 4, 6, 8], not [1, 4, 6, 2]", [&] {
    conv({x}, ConvWeights<float>(ones({1, 1, 8, 2})), {.addend = x});
  });
  refused("layer_norm: the weight has the shape [7], not [8]", [&] { layer_norm(x, {ones({7}), ones({8})}); });
  refused("depthwise_conv: the weight has the shape [3, 3, 1, 8]", [&] { depthwise_conv(x, ones({3, 3, 1, 8}), {}); });
  refused("batch_norm: training needs more than one value", [&] {
    batch_norm(ones({1, 1, 1, 8}), {ones({8}), ones({8})});
  });
  refused("resample: expected [batch, height, width, channels], got [3]", [&] { resample(ones({3}), 2, 2); });
  refused("reshape: [1, 4, 6, 8] cannot become [5]", [&] { reshape(x, {5}); });
  refused("slice: 3 from 6 along axis 3 leaves [1, 4, 6, 8]", [&] { slice(x, 3, 6, 3); });
  refused("concatenate: [1, 4, 6, 8] and [1, 4, 5, 8]", [&] { concatenate<float>({x, ones({1, 4, 5, 8})}); });
  refused("multiply: the tensors are on different devices", [&] { return x * full<float>(cpu_device(), {1}, 1); });
}

TEST_CASE("gradients add up over every use of a tensor, and nothing is recorded without a tape") {
  const Device device = cpu_device();
  Tensor<float> x(device, {3}, std::vector<float>{1, 2, 3}), y = full<float>(device, {3}, 0);
  x.track();
  y.track();
  CHECK(!(x * x).tracked());
  Tape tape;
  // The sum hands one gradient to both x and y. Adding to x's, in place, must not change y's.
  const Tensor<float> tail = slice(x, 0, 1, 2), square = x * x;
  tape.backward(sum(tail) + sum(square) + sum(x + y));
  CHECK(x.gradient().download() == std::vector<float>{3, 6, 8});
  CHECK(y.gradient().download() == std::vector<float>{1, 1, 1});
}

TEST_CASE("tied maxima share their gradient, and a channel of zeros has a finite one") {
  const Device device = cpu_device();
  Tensor<float> x(device, {1, 1, 2, 2}, std::vector<float>{5, 0, 5, 0});
  Tape tape;
  tape.backward(sum(maximum(x.track(), over_pixels)) + sum(slice(sqrt(square_sums(x)), -1, 1, 1)));
  CHECK(x.gradient().download() == std::vector<float>{0.5, 0.5, 0.5, 0.5});
}

TEST_CASE("a pyramid convolution equals resizing, concatenating and convolving") {
  const Device device = reference_device();
  Random random(3);
  const auto draw = [&](const Shape& shape) { return test::random_tensor<double>(device, shape, random); };
  const Tensor<double> fine = draw({2, 9, 12, 4}), half = draw({2, 5, 6, 3}), quarter = draw({2, 2, 3, 2});
  const Tensor<double> weight = draw({3, 3, 9, 5}), bias = draw({5});
  const auto plain =
      conv({fine, resize_like(half, fine), resize_like(quarter, fine)}, ConvWeights<double>(weight, bias));
  const auto fused = pyramid_conv({fine, half, quarter}, PyramidWeights<double>(weight, bias, {3, 2}));
  CHECK(test::relative_error(fused.download(), plain.download()) < 1e-14);
}

TEST_CASE("rarity picks out a value that lies between the peaks of the others") {
  std::vector<float> values(91);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 3 * 8);
  values.back() = -4;
  const std::vector<float> found = rarity<float>(Tensor<float>(cpu_device(), {1, 1, 91, 1}, values)).download();
  CHECK(found.back() == doctest::Approx(std::log(32.0 / 3)));
  CHECK(std::count(found.begin(), found.end(), 0) == 90);
}

TEST_CASE("pixels of weight zero count in no loss") {
  const Device device = cpu_device();
  const auto row = [&](std::vector<float> values) {
    return Tensor<float>(device, {1, 1, std::ssize(values), 1}, values);
  };
  const Tensor<float> logits = row({2, -1, 9}), target = row({1, 0, 0}), weight = row({1, 1, 0});
  CHECK(dice_loss(logits, target, weight).item() == doctest::Approx(dice_loss(row({2, -1}), row({1, 0})).item()));
  CHECK(binary_cross_entropy(logits, target, weight).item() ==
        doctest::Approx(binary_cross_entropy(row({2, -1}), row({1, 0})).item()));
  CHECK(binary_cross_entropy(logits, target, row({0, 0, 0})).item() == 0);
}
