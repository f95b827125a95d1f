#pragma once

#include <cuda_runtime_api.h>

#include <forgery/core/error.hpp>
#include <memory>
#include <type_traits>

namespace forgery::cuda {

/// `action` completes "CUDA could not ...".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that the application does not find this error again
  fail(status == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory : ErrorCode::device_unavailable,
       "CUDA could not ", action, ": ", cudaGetErrorString(status));
}

/// A handle and the function that destroys it. That one's status has nowhere to go; a broken GPU fails the next call.
template <class Handle, class Status = cudaError_t>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Status (*)(Handle)>;

/// Calls `create(&handle, arguments...)`.
template <class Handle, class Create, class... Arguments>
Owned<Handle> own(const char* action, cudaError_t (*destroy)(Handle), Create create, Arguments... arguments) {
  Handle handle = nullptr;
  check(create(&handle, arguments...), action);
  return {handle, destroy};
}

}  // namespace forgery::cuda
