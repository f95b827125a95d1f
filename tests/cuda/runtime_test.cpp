#include <cuda_runtime_api.h>

#include <forgery/cuda/device.hpp>
#include <forgery/ops/convolution.hpp>
#include <forgery/ops/repeated.hpp>
#include <numeric>

#include "staging.hpp"
#include "support/checks.hpp"
#include "support/tensors.hpp"

using namespace forgery;

TEST_SUITE_BEGIN("runtime");

TEST_CASE("the host may overwrite its bytes as soon as an upload returns") {
  const Device gpu = open_device("cuda");
  std::vector<Tensor<float>> tensors;
  std::vector<float> values(3);
  for (std::size_t i = 0; i < 3 * cuda::Staging::buffer_count; ++i) {
    values.assign(3, static_cast<float>(i));
    tensors.emplace_back(gpu, Shape{3}, values);
  }
  for (float i = 0; const Tensor<float>& tensor : tensors) CHECK(tensor.download() == std::vector(3, i++));

  values.resize(cuda::Staging::buffer_bytes / sizeof(float) + 5);
  std::iota(values.begin(), values.end(), 0.F);
  CHECK((Tensor<float>(gpu, {std::ssize(values)}, values).download() == values));
}

TEST_CASE("work runs on the caller's stream and buffers") {
  cuda_device();  // says why, if there is no GPU
  const auto stream = cuda::own("create a stream", cudaStreamDestroy, cudaStreamCreateWithFlags, cudaStreamNonBlocking);
  const auto buffer = cuda::own("allocate", cudaFree, cudaMalloc, 4 * sizeof(float));
  for (const CudaStream chosen : {stream.get(), CudaStream{}}) {
    const Device gpu = cuda_device({.stream = chosen});
    CHECK(cuda_stream(gpu) == chosen);
    std::array<float, 4> values{1, 2, 3, 4};
    cuda::check(cudaMemcpyAsync(buffer.get(), values.data(), sizeof values, cudaMemcpyHostToDevice, chosen), "copy");
    const auto borrowed = Tensor<float>::borrow(gpu, {4}, static_cast<float*>(buffer.get()));
    const auto twice = gpu->record([&] { assign(borrowed, borrowed * 2); });
    REQUIRE(twice);
    twice();
    twice();
    cuda::check(cudaMemcpyAsync(values.data(), buffer.get(), sizeof values, cudaMemcpyDeviceToHost, chosen), "copy");
    cuda::check(cudaStreamSynchronize(chosen), "wait");
    CHECK(values == std::array<float, 4>{4, 8, 12, 16});
  }
  test::check_error(ErrorCode::invalid_argument, "not a CUDA one", [] { cuda_stream(reference_device()); });
}

TEST_CASE("a replayed computation follows its inputs, and leaves other tensors alone") {
  const Device gpu = cuda_device();
  Random random(1);
  const ConvWeights<float> wide(test::random_tensor<float>(gpu, {3, 3, 8, 8}, random));
  const ConvWeights<float> narrow(test::random_tensor<float>(gpu, {1, 1, 8, 3}, random));
  int calls = 0;
  const auto compute = [&](const std::vector<Tensor<float>>& inputs) {
    ++calls;
    return resample(conv({relu(conv({inputs[0]}, wide))}, narrow), 7, 7);
  };
  Repeated<float> repeated;
  for (const Index side : {4, 4, 4, 4, 5, 4, 5, 5, 5, 5}) {
    const Tensor<float> x = test::random_tensor<float>(gpu, {1, side, side, 8}, random);
    const Tensor<float> bystander = x * 1;  // in memory like the recording's
    CHECK(repeated({x}, compute).download() == compute({x}).download());
    CHECK(bystander.download() == x.download());
  }
  CHECK(calls == 10 + 7);  // the last 4 and 5 of each run, and the 4 between, were replays
}

TEST_CASE("a computation that cannot be recorded is called every time") {
  const Device gpu = cuda_device();
  Repeated<float> repeated;
  for (const float i : {1, 2, 3, 4}) {
    const auto add_uploaded = [&](const auto& inputs) { return inputs[0] + Tensor<float>(gpu, {1}, std::vector{i}); };
    CHECK(repeated({full<float>(gpu, {1}, 10)}, add_uploaded).item() == 10 + i);
  }
  CHECK(!repeated.recorded());
}

TEST_CASE("the device works on after it has run out of memory") {
  const Device gpu = cuda_device();
  test::check_error(ErrorCode::out_of_memory, "out of memory", [&] { Tensor<float>(gpu, {Index{1} << 45}); });
  CHECK(sum(full<float>(gpu, {100}, 2)).item() == 200);
}

TEST_SUITE_END();
