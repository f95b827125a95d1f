#pragma once

// Needs the target forgery::cuda. Linking it is enough for open_device("cuda"); this header is for an application
// that has CUDA work of its own. Tensor::borrow() wraps its device buffers.

#include <forgery/core/device.hpp>
#include <optional>

struct CUstream_st;

namespace forgery {

using CudaStream = CUstream_st*;  ///< The same type as cudaStream_t.

struct CudaOptions {
  int index = 0;
  /// All work is queued on this stream, which must belong to that GPU and outlive the Device. By default the Device
  /// has a stream of its own, which does not wait for any other.
  std::optional<CudaStream> stream;
};

/// Each call makes a new back end, with memory of its own. Using it makes its GPU the calling thread's current one.
/// Throws ErrorCode::device_unavailable without a driver, a GPU from sm_80 on, cuBLASLt or cuDNN.
Device cuda_device(const CudaOptions& options = {});

/// The stream that a CUDA back end queues its work on.
CudaStream cuda_stream(const Device& device);

}  // namespace forgery
