#include "libraries.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <forgery/core/error.hpp>

namespace forgery::cuda {
namespace {

/// The system's search comes first, and then the place where the build found it.
void* load_library(const std::filesystem::path& at_build) {
  if (void* library = dlopen(at_build.filename().c_str(), RTLD_LAZY)) return library;
  const std::string cause = dlerror();
  if (void* library = dlopen(at_build.c_str(), RTLD_LAZY)) return library;
  fail(ErrorCode::device_unavailable, "the CUDA back end needs ", cause, "; add its folder to LD_LIBRARY_PATH");
}

}  // namespace

void* find_function(Library library, const char* name) {
  void* function = dlsym(load_library(library == Library::cudnn ? FORGERY_CUDNN_FILE : FORGERY_CUBLAS_LT_FILE), name);
  if (function == nullptr) fail(ErrorCode::device_unavailable, "the installed CUDA libraries lack ", name);
  return function;
}

}  // namespace forgery::cuda
