#pragma once

#include <forgery/core/device.hpp>

namespace forgery::bench {

/// The most that a device was measured to do, which gives a kernel's figures their meaning.
struct Ceilings {
  double flops_per_second;
  double bytes_per_second;  ///< Of a copy that is too large for the caches, counting both directions.
};

Ceilings measure_ceilings(const Device& device, bool in_bf16);

}  // namespace forgery::bench
