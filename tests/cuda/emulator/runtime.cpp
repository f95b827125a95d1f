// Stands in for the CUDA runtime. All streams share one queue, which runs only when something waits for it.

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "emulator.hpp"
#include "libraries.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct CUgraph_st {
  std::vector<std::function<bool()>> steps;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUstream_st {
  CUgraph_st* capture = nullptr;
};
struct CUevent_st {
  std::size_t steps_before = 0;
};

namespace forgery::emulator {
namespace {

std::deque<std::function<bool()>> queued_steps;
std::size_t steps_done = 0;
int captures = 0;
std::map<void*, std::size_t> allocations;

cudaError_t run_until(std::size_t step_count) {
  if (captures > 0) return cudaErrorStreamCaptureUnsupported;
  bool succeeded = true;
  for (; steps_done < step_count; ++steps_done, queued_steps.pop_front()) succeeded &= queued_steps.front()();
  return succeeded ? cudaSuccess : cudaErrorLaunchFailure;
}

cudaError_t run_all() { return run_until(steps_done + queued_steps.size()); }

template <class Object>
cudaError_t create_object(Object** object) {
  *object = new Object;
  return cudaSuccess;
}

template <class Object>
cudaError_t destroy_object(Object* object) {
  delete object;
  return cudaSuccess;
}

}  // namespace

Machine& machine() {
  static Machine the_machine;
  return the_machine;
}

void enqueue(cudaStream_t stream, std::function<bool()> work) {
  if (stream != nullptr && stream->capture != nullptr) return stream->capture->steps.push_back(std::move(work));
  queued_steps.push_back(std::move(work));
}

cudaError_t enqueue_grid(const cudaLaunchConfig_t& config, const std::function<void()>& kernel) {
  if (config.gridDim.x == 0 || config.dynamicSmemBytes > 48 << 10) return cudaErrorInvalidConfiguration;
  enqueue(config.stream,
          [=] { return run_grid(config.gridDim.x, config.blockDim.x, config.dynamicSmemBytes, kernel); });
  return cudaSuccess;
}

extern "C" {

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "an error in the emulator"; }

cudaError_t cudaGetDeviceCount(int* count) {
  if (machine().gpu_count == 0) return cudaErrorInsufficientDriver;
  *count = machine().gpu_count;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  *properties = {.name = "emulator"};
  properties->major = machine().major_version;
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int) { return cudaSuccess; }

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  if (machine().allocated_bytes + bytes > machine().memory_bytes || posix_memalign(memory, 256, bytes) != 0) {
    return cudaErrorMemoryAllocation;
  }
  std::memset(*memory, 0xff, bytes);  // NaN in either precision
  machine().allocated_bytes += allocations[*memory] = bytes;
  return cudaSuccess;
}
cudaError_t cudaFree(void* memory) {
  machine().allocated_bytes -= allocations.extract(memory).mapped();
  return cudaFreeHost(memory);
}
cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) {
  *memory = std::malloc(bytes);
  return cudaSuccess;
}
cudaError_t cudaFreeHost(void* memory) {
  const cudaError_t status = run_all();
  std::free(memory);
  return status;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t stream) {
  enqueue(stream, [=] { return std::memcpy(to, from, bytes) != nullptr; });
  return cudaSuccess;
}
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  enqueue(stream, [=] { return std::memset(to, value, bytes) != nullptr; });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return create_object(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy_object(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return run_all(); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return create_object(event); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy_object(event); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return run_until(event->steps_before); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  event->steps_before = steps_done + queued_steps.size();
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  if (stream == nullptr) return cudaErrorStreamCaptureUnsupported;
  ++captures;
  return create_object(&stream->capture);
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  --captures;
  *graph = std::exchange(stream->capture, nullptr);
  return cudaSuccess;
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long) {
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  ++machine().graph_launches;
  for (const auto& step : executable->steps) enqueue(stream, step);
  return cudaSuccess;
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy_object(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return destroy_object(executable); }

}  // extern "C"
}  // namespace forgery::emulator
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

/// The libraries' stand-ins are part of this program.
void* forgery::cuda::find_function(Library /*library*/, const char* name) { return dlsym(RTLD_DEFAULT, name); }
