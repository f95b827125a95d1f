#include "gpu.hpp"

#include <forgery/backend/devices.hpp>

namespace forgery {
namespace cuda {
namespace {

/// Makes the GPU current, if it is there and can run the kernels, and returns its name.
std::string select_gpu(int index) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    cudaGetLastError();
    fail(ErrorCode::device_unavailable, "there is no NVIDIA driver, or it is too old for CUDA ", CUDART_VERSION / 1000);
  }
  check(status, "find a GPU");
  if (index < 0 || index >= count) {
    fail(ErrorCode::device_unavailable, "there is no cuda:", index, "; the last GPU is cuda:", count - 1);
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "describe the GPU");
  if (properties.major < 8) {
    fail(ErrorCode::device_unavailable, properties.name, " is sm_", properties.major, properties.minor,
         ", and the CUDA back end needs sm_80 or later");
  }
  check(cudaSetDevice(index), "select the GPU");
  return "cuda:" + std::to_string(index) + "/" + properties.name;
}

/// A CUDA graph, and the memory that its kernels use.
struct Recording {
  explicit Recording(std::shared_ptr<Gpu> on) : gpu(std::move(on)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() {
    for (void* block : blocks) gpu->release(block);
  }

  std::shared_ptr<Gpu> gpu;
  std::vector<void*> blocks;
  Owned<cudaGraphExec_t> graph{nullptr, cudaGraphExecDestroy};  // which lets a launch in flight finish
};

}  // namespace

void* DeviceMemory::take(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocate memory");
  return memory;
}

void DeviceMemory::give_back(void* memory, std::size_t /*bytes*/) { cudaFree(memory); }  // waits for queued work

Gpu::Gpu(const CudaOptions& options)
    : index_(options.index),
      name_(select_gpu(options.index)),
      own_stream_(own("create a stream", cudaStreamDestroy, cudaStreamCreateWithFlags, cudaStreamNonBlocking)),
      stream_(options.stream.value_or(own_stream_.get())) {
  tables_ = {&floats_, &halves_, &doubles_};
  install_kernels(floats_, halves_);
}

Gpu::~Gpu() {
  if (cudaSetDevice(index_) == cudaSuccess) cudaStreamSynchronize(stream_);
  for (void* memory : table_memory_) release(memory);
}

void* Gpu::allocate(std::size_t bytes) {
  make_current();
  return allocator_.allocate(bytes);
}

void Gpu::prepare_to_wait() const {
  require(!recording_, "work that is being recorded cannot upload, download or wait");
  make_current();
}

void Gpu::upload(void* to, const void* from, std::size_t bytes) {
  prepare_to_wait();
  staging_.upload(to, from, bytes, stream_);
}

void Gpu::download(void* to, const void* from, std::size_t bytes) {
  prepare_to_wait();
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream_), "copy from the GPU");
  synchronize();
}

void Gpu::synchronize() {
  prepare_to_wait();
  check(cudaStreamSynchronize(stream_), "finish its work");
}

std::function<void()> Gpu::record(const std::function<void()>& queue) {
  prepare_to_wait();
  const auto recording = std::make_shared<Recording>(shared_from_this());
  // The relaxed mode allows cudaMalloc, here and on the application's other threads.
  check(cudaStreamBeginCapture(own_stream_.get(), cudaStreamCaptureModeRelaxed), "record a graph");
  recording_ = true;
  allocator_.begin_recording();
  bool complete = true;
  try {
    queue();
  } catch (...) {
    complete = false;  // the caller runs the work unrecorded, and so meets any error that is not due to recording
  }
  cudaGraph_t raw = nullptr;
  complete = cudaStreamEndCapture(own_stream_.get(), &raw) == cudaSuccess && complete;
  const Owned<cudaGraph_t> graph(raw, cudaGraphDestroy);
  recording_ = false;
  recording->blocks = allocator_.end_recording();
  if (!complete) {
    cudaGetLastError();
    return {};
  }
  recording->graph = own("prepare a graph", cudaGraphExecDestroy, cudaGraphInstantiate, raw, 0ULL);
  return [recording] {
    recording->gpu->make_current();
    check(cudaGraphLaunch(recording->graph.get(), recording->gpu->stream()), "launch a graph");
  };
}

cpu::AxisTerms Gpu::axis_terms(Resampling mode, int from, int to, int spread, bool transposed) {
  const std::array<int, 5> key{static_cast<int>(mode), from, to, spread, transposed};
  if (const auto known = axis_terms_.find(key); known != axis_terms_.end()) return known->second;
  prepare_to_wait();
  const auto keep = [&]<class Value>(const Value* values, int count) {
    void* memory = table_memory_.emplace_back(allocate(count * sizeof(Value)));
    upload(memory, values, count * sizeof(Value));
    return static_cast<const Value*>(memory);
  };
  const cpu::AxisTerms host = cpu::resampling_terms(0, mode, from, to, spread, transposed);
  const int outputs = transposed ? from * spread : to;
  return axis_terms_[key] = {keep(host.starts, outputs + 1), keep(host.terms, host.starts[outputs])};
}

}  // namespace cuda

Device cuda_device(const CudaOptions& options) { return std::make_shared<cuda::Gpu>(options); }

CudaStream cuda_stream(const Device& device) {
  const auto* gpu = dynamic_cast<const cuda::Gpu*>(device.get());
  require(gpu != nullptr, "cuda_stream: the device is not a CUDA one");
  return gpu->stream();
}

}  // namespace forgery

/// forgery::cuda has the linker ask for this symbol, which brings the back end into a program that never names it.
extern "C" [[gnu::constructor]] void forgery_register_cuda() {
  forgery::register_cuda([](int index) { return forgery::cuda_device({.index = index}); });
}
