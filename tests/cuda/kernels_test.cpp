#include <forgery/cuda/device.hpp>

#include "cuda/cases.hpp"
#include "support/compare_backends.hpp"

using namespace forgery;

template <class T>
std::vector<std::string> test::failing_rows(const Device& device, const Shape& shape) {
  std::vector<std::string> names;
  for (const OpRow<T>& row : op_table<T>()) {
    const auto close = [](const auto& a, const auto& b) { return relative_error(a, b) <= backend_tolerance<T>; };
    if (!std::ranges::equal(results_of(row, device, shape), results_of(row, reference_device(), shape), close))
      names.push_back(row.name);
  }
  return names;
}
template std::vector<std::string> test::failing_rows<float>(const Device&, const Shape&);
template std::vector<std::string> test::failing_rows<bf16>(const Device&, const Shape&);

namespace {

template <class T>
void compare_rows(std::initializer_list<std::string_view> names, const Shape& shape) {
  const auto table = test::op_table<T>();
  for (const std::string_view name : names) {
    INFO(std::string(name), " at ", shape);
    const auto row = std::ranges::find(table, name, &test::OpRow<T>::name);
    REQUIRE(row != table.end());
    const auto expected = test::results_of(*row, reference_device(), shape);
    const auto actual = test::results_of(*row, cuda_device(), shape);
    for (std::size_t i = 0; i < expected.size(); ++i)
      CHECK(test::relative_error(actual[i], expected[i]) <= test::backend_tolerance<T>);
  }
}

}  // namespace

TEST_SUITE_BEGIN("kernels");

TEST_CASE_TEMPLATE("every op matches the reference on odd sizes", T, float, bf16) {
  // Tiny; single values over several blocks; vectors, with more pixels than channels; vectors of floats alone.
  for (const Shape& shape : {Shape{3, 1, 2, 5}, Shape{2, 7, 9, 19}, Shape{2, 5, 11, 24}, Shape{5, 3, 3, 12}}) {
    test::compare_with_reference<T>({cuda_device()}, shape);
  }
}

TEST_CASE_TEMPLATE("reductions match the reference over several chunks and tiles", T, float, bf16) {
  for (const Shape& shape : {Shape{2, 35, 67, 1}, Shape{2, 24, 44, 8}, Shape{2, 9, 17, 136}}) {
    compare_rows<T>({"sum", "mean over channels", "maximum over pixels", "square sums", "batch norm"}, shape);
  }
  compare_rows<T>({"layer norm", "depthwise conv"}, {2, 41, 9, 13});
  compare_rows<T>({"grn mlp"}, {2, 15, 23, 16});
}

TEST_CASE_TEMPLATE("layer norm follows a depthwise convolution of any width", T, float, bf16) {
  // More vectors than a block has threads, and then more than its shared memory holds.
  for (const Index channels : {259, 1028, 1540}) compare_rows<T>({"depthwise conv, layer norm"}, {1, 2, 9, channels});
}

TEST_CASE_TEMPLATE("memory that is not aligned is read value by value", T, float, bf16) {
  const auto results = [](const Device& device) {
    test::Inputs<T> in(device, {2, 3, 5, 16});
    const Tensor<T> x = in.map(Shape{in.shape.count() + 1}).view(in.shape, 1);
    const Tensor<float> bias = in.real({17}).view({16}, 1);
    Tensor<T> out =
        x * x + layer_norm(x, {bias, bias}) + depthwise_conv(x, in.weight(7, 1, 16), bias) + scale_channels(x, bias);
    for (const int size : {1, 3})
      out = out + conv({x}, ConvWeights<T>(in.weight(size, 16, 16), bias), {Activation::relu, x});
    return test::values_of(out + resample(x, 3, 5) + cast<T>(mean(x, over_pixels)));
  };
  CHECK(test::relative_error(results(cuda_device()), results(reference_device())) <= test::backend_tolerance<T>);
}

TEST_CASE("AdamW matches the reference") {
  for (const Index count : {1024, 1027}) {
    const auto results = [&](const Device& device) {
      test::Inputs<float> in(device, {1, 1, 1, count});
      const Tensor<float> values = in.map(), gradients = in.map(), mean = in.map(), variance = in.positive();
      const Tensor<float> scale = full<float>(device, {}, 0.7);
      launch(device, kernel::AdamW<float>{count, values.data(), gradients.data(), scale.data(), mean.data(),
                                          variance.data(), 0.5F, 0.1F, 0.9F, 0.99F, 1e-2F, 0.3F, 0.2F});
      return test::values_of(concatenate<float>({values, mean, variance}));
    };
    CHECK(test::relative_error(results(cuda_device()), results(reference_device())) <= test::backend_tolerance<float>);
  }
}

TEST_SUITE_END();
