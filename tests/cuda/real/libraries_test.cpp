// What NVIDIA's own libraries can check without a GPU.

#include <forgery/backend/devices.hpp>

#include "cudnn_plan.hpp"
#include "support/checks.hpp"

using namespace forgery;

namespace {

/// cuDNN plans ahead of time from a GPU's properties. These are an H100's, but for the architecture.
cuda::PlanTarget described_gpu(int architecture) {
  const std::string json = R"({"deviceVer": )" + std::to_string(10 * architecture) + R"(,
      "multiProcessorCount": 132, "warpSize": 32, "maxSharedMemoryPerBlock": 49152,
      "maxSharedMemoryPerBlockOptin": 232448, "reservedSharedMemoryPerBlock": 1024, "maxRegistersPerSM": 65536,
      "maxCtasPerSM": 32, "maxThreadsPerBlock": 1024, "maxBlockSize": [1024, 1024, 64], "maxThreadsPerSM": 2048,
      "regsPerBlock": 65536, "totalGlobalMem": 85000000000, "smClockRateKHz": 1980000, "memClockRateKHz": 2619000,
      "l2CacheSize": 52428800, "maxGridSize": [2147483647, 65535, 65535], "supportCoopLaunch": 1, "pciDeviceId": 9008,
      "isTccDriver": 0, "cudaDeviceId": 0, "driverVer": 13000, "deviceName": "H100"})";
  cuda::Descriptor description(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
  description.set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                  std::vector(json.c_str(), json.c_str() + json.size() + 1));
  return {.description = {description.finalize()}};
}

}  // namespace

TEST_SUITE_BEGIN("libraries");

TEST_CASE("cuDNN has a plan for each kind of convolution on each architecture") {
  for (const int architecture : {80, 90, 100, 120}) {
    const cuda::PlanTarget gpu = described_gpu(architecture);
    for (cuda::Product product : {cuda::Product{true, 3, 1, 2, 3, 8, 8},
                                  {true, 2, 7, 9, 7, 8, 8},
                                  {true, 1, 128, 96, 3, 64, 64},
                                  {true, 32, 128, 128, 3, 512, 512}}) {
      INFO("sm_", architecture, ", ", product.pixels(), " pixels");
      for (const bool halves : {false, true}) {
        product.halves = halves;
        for (const bool weight_gradient : {true, false}) {
          product.weight_gradient = weight_gradient;
          CHECK(cuda::plan_convolution(product, gpu).has_value());
        }
      }
      product.bias = true;
      for (const int options : {0, 1, 2, 3}) {
        product.addend = (options & 1) != 0;
        product.relu = (options & 2) != 0;
        CHECK_MESSAGE(cuda::plan_convolution(product, gpu).has_value(), options);
      }
    }
  }
  // It does look: an even window does not keep the map's size.
  test::check_error(ErrorCode::device_unavailable, "BAD_PARAM", [] {
    cuda::describe_operations({true, 2, 5, 5, 2, 8, 8});
  });
}

TEST_CASE("linking forgery::cuda is enough to be told about the GPU") {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  const char* words = status == cudaSuccess                   ? "there is no cuda:99"
                      : status == cudaErrorInsufficientDriver ? "no NVIDIA driver"
                                                              : "find a GPU";
  test::check_error(ErrorCode::device_unavailable, words, [] { open_device("cuda:99"); });
}

TEST_SUITE_END();
