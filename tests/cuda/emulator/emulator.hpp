#pragma once

// A GPU on the CPU. The back end's own sources are linked against stand-ins for the CUDA runtime, cuBLASLt and cuDNN,
// and its kernels run thread by thread.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <set>
#include <string>

namespace forgery::emulator {

/// What a test can break, and watch.
struct Machine {
  std::size_t memory_bytes = std::size_t{8} << 30;
  std::size_t allocated_bytes = 0;
  int gpu_count = 1;
  int major_version = 9;
  bool fuses = true;               ///< Whether the libraries offer to apply an addend, bias or ReLU.
  std::set<std::string> barriers;  ///< Each __syncthreads() that has been reached, as "file:line".
  std::string removed_barrier;
  long hazards = 0;  ///< See hazards.hpp. One fails its launch, unless a barrier has been removed.
  int graph_launches = 0;
};
Machine& machine();

/// Work runs as late as CUDA allows, which brings out a missing wait. It returns whether it succeeded.
void enqueue(cudaStream_t stream, std::function<bool()> work);
cudaError_t enqueue_grid(const cudaLaunchConfig_t& config, const std::function<void()>& kernel);

/// False if the threads of a block did not meet at the same barrier, or those of a warp at a shuffle, and after a
/// hazard.
bool run_grid(unsigned blocks, unsigned threads, std::size_t shared_bytes, const std::function<void()>& kernel);

// For the kernel that is running.
extern uint3 thread_index, block_index;
extern float* shared_memory;
void wait_for_block(const char* site);
float exchange_in_warp(float value, int distance);

}  // namespace forgery::emulator
