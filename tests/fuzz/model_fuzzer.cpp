// A libFuzzer target for model files. docs/development.md says how to run it.

#include <forgery/backend/devices.hpp>
#include <forgery/models/model_file.hpp>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const forgery::Device device = forgery::cpu_device({.threads = 1});
  try {
    load_network(forgery::TensorFile("fuzzed", {bytes, size}), device, forgery::Precision::f32)->freeze();
  } catch (const forgery::Error& error) {
    if (error.code() != forgery::ErrorCode::bad_model) throw;
  }
  return 0;
}
