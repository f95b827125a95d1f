#pragma once

#include <forgery/core/device.hpp>
#include <map>
#include <string>

namespace forgery {

/// The launches of one kernel at one shape.
struct KernelCost {
  Index launches = 0;
  double seconds = 0;
  double flops = 0;  ///< Of the products only.
  double bytes = 0;  ///< The least that must cross the memory bus: each operand once.
};

/// Keyed by a description such as "conv 3x3 64>64 at 1x128x128".
using Profile = std::map<std::string, KernelCost>;

/// A device that passes its work on to `device`, waits for each kernel, and adds its cost to `profile`.
Device profiling_device(const Device& device, std::shared_ptr<Profile> profile);

}  // namespace forgery
