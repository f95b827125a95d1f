#include <atomic>
#include <charconv>
#include <forgery/backend/devices.hpp>
#include <forgery/core/error.hpp>

namespace forgery {
namespace {

constinit std::atomic<Device (*)(int)> open_cuda = nullptr;

}  // namespace

void register_cuda(Device (*open)(int index)) { open_cuda = open; }

Device open_device(std::string_view name, int threads) {
  if (name == "cpu") return cpu_device({.threads = threads});
  if (name == "reference") return reference_device();
  int index = name == "cuda" ? 0 : -1;
  if (name.starts_with("cuda:") && std::from_chars(name.begin() + 5, name.end(), index).ptr != name.end()) index = -1;
  require(index >= 0, "unknown device '", name, "'; use cpu, cuda or cuda:N");
  if (open_cuda == nullptr) fail(ErrorCode::device_unavailable, "this program was built without forgery::cuda");
  return open_cuda.load()(index);
}

}  // namespace forgery
