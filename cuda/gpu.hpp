#pragma once

#include <array>
#include <forgery/backend/caching_allocator.hpp>
#include <forgery/backend/kernels.hpp>
#include <forgery/cuda/device.hpp>
#include <map>

#include "cpu/runtime.hpp"
#include "cublas_lt.hpp"
#include "cudnn.hpp"
#include "staging.hpp"

namespace forgery::cuda {

/// Blocks are aligned to 256 bytes.
struct DeviceMemory {
  static void* take(std::size_t bytes);
  static void give_back(void* memory, std::size_t bytes);
};

/// The CUDA back end: one GPU, and one stream on it.
class Gpu final : public Backend, public std::enable_shared_from_this<Gpu> {
public:
  explicit Gpu(const CudaOptions& options);
  ~Gpu() override;

  std::string name() const override { return name_; }
  bool has_native_bf16() const override { return true; }
  bool shares_host_memory() const override { return false; }

  void* allocate(std::size_t bytes) override;
  void release(void* memory) noexcept override { allocator_.release(memory); }
  void upload(void* to, const void* from, std::size_t bytes) override;
  void download(void* to, const void* from, std::size_t bytes) override;
  void synchronize() override;
  bool can_record() const override { return true; }
  std::function<void()> record(const std::function<void()>& queue) override;

  /// CUDA's current GPU belongs to the thread, and any thread may come next.
  void make_current() const { check(cudaSetDevice(index_), "select the GPU"); }
  /// A graph is recorded on our own stream, since the caller's may be the default one, which cannot record.
  cudaStream_t stream() const { return recording_ ? own_stream_.get() : stream_; }
  CublasLt& cublas_lt() { return cublas_lt_; }
  Cudnn& cudnn() { return cudnn_; }
  /// The CPU back end's table for one axis of a Resample. It is uploaded on first use, and kept.
  cpu::AxisTerms axis_terms(Resampling mode, int from, int to, int spread, bool transposed);

private:
  void prepare_to_wait() const;

  int index_;
  std::string name_;
  Owned<cudaStream_t> own_stream_;
  cudaStream_t stream_;
  bool recording_ = false;
  CachingAllocator<DeviceMemory> allocator_;
  Staging staging_;
  CublasLt cublas_lt_;
  Cudnn cudnn_;
  std::map<std::array<int, 5>, cpu::AxisTerms> axis_terms_;
  std::vector<void*> table_memory_;
  KernelTable<float> floats_{};
  KernelTable<bf16> halves_{};
  KernelTable<double> doubles_{};
};

/// Defined in kernels.cu.
void install_kernels(KernelTable<float>& floats, KernelTable<bf16>& halves);

/// Memory for the kernels that are queued while it lives. It is null for a count of 0.
template <class T>
class Scratch {
public:
  Scratch(Gpu& gpu, Index count)
      : gpu_(gpu), data_(count > 0 ? static_cast<T*>(gpu.allocate(count * sizeof(T))) : nullptr) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != nullptr) gpu_.release(data_);
  }

  T* data() const { return data_; }

private:
  Gpu& gpu_;
  T* data_;
};

}  // namespace forgery::cuda
