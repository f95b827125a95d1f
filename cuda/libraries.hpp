#pragma once

// cuBLASLt and cuDNN are loaded when a GPU is first opened, so that a run on the CPU neither needs nor waits for them.

namespace forgery::cuda {

enum class Library { cublas_lt, cudnn };

/// Throws ErrorCode::device_unavailable if the library or the function is missing.
void* find_function(Library library, const char* name);

}  // namespace forgery::cuda

/// A pointer to a library's function, with the type that its header declares.
#define FORGERY_LOADED(LIBRARY, FUNCTION)                                                                    \
  ([] {                                                                                                      \
    static const auto function = reinterpret_cast<decltype(&(FUNCTION))>(find_function(LIBRARY, #FUNCTION)); \
    return function;                                                                                         \
  }())
