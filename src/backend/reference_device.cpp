#include <forgery/backend/devices.hpp>
#include <forgery/backend/reference/convolution.hpp>

#include "backend/host_backend.hpp"

namespace forgery {
namespace {

class ReferenceBackend final : public HostBackend {
public:
  ReferenceBackend() {
    kernels<float>().fill<ReferenceBackend>();
    kernels<bf16>().fill<ReferenceBackend>();
    kernels<double>().fill<ReferenceBackend>();
  }

  std::string name() const override { return "reference"; }

  template <class Launch>
  static void run(Backend& /*backend*/, const Launch& launch) {
    reference::run(launch);
  }
};

}  // namespace

Device reference_device() { return std::make_shared<ReferenceBackend>(); }

}  // namespace forgery
