#pragma once

#include <forgery/core/device.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace forgery {

struct CpuOptions {
  int threads = 0;              ///< The caller's included. 0 takes one per core.
  std::string instruction_set;  ///< By default FORGERY_INSTRUCTION_SET from the environment, or else the best one.
};

/// The instruction sets that the tuned kernels can use on this processor, best first.
std::vector<std::string> cpu_instruction_sets();

/// The tuned CPU back end, for float and bf16. Each call makes a new one, with threads and memory of its own.
Device cpu_device(const CpuOptions& options = {});

/// The plain back end that defines every kernel, for float, bf16 and double.
Device reference_device();

/// "cpu", "reference", "cuda" or "cuda:N".
Device open_device(std::string_view name, int threads = 0);

/// How forgery::cuda makes itself known to open_device().
void register_cuda(Device (*open)(int index));

}  // namespace forgery
