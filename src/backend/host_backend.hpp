#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <forgery/backend/caching_allocator.hpp>
#include <forgery/backend/kernels.hpp>
#include <forgery/core/device.hpp>

namespace forgery {

/// Aligned to cache lines. Large blocks ask for huge pages, which spare a fresh process most of its page faults.
struct HostMemory {
  static constexpr std::size_t huge_page = 2 << 20;

  static void* take(std::size_t bytes) {
    void* memory = nullptr;
    if (posix_memalign(&memory, bytes >= huge_page ? huge_page : 64, bytes) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
    if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
  }
  static void give_back(void* memory, std::size_t /*bytes*/) { std::free(memory); }
};

/// What the back ends that compute in the host's memory share.
class HostBackend : public Backend {
public:
  HostBackend() { tables_ = {&floats_, &halves_, &doubles_}; }

  bool shares_host_memory() const final { return true; }
  void upload(void* to, const void* from, std::size_t bytes) final { std::memcpy(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) final { std::memcpy(to, from, bytes); }

#ifdef __SANITIZE_ADDRESS__  // reused blocks would hide overruns
  void* allocate(std::size_t bytes) final { return HostMemory::take(bytes); }
  void release(void* memory) noexcept final { HostMemory::give_back(memory, 0); }
#else
  void* allocate(std::size_t bytes) final { return allocator_.allocate(bytes); }
  void release(void* memory) noexcept final { allocator_.release(memory); }
#endif

private:
  CachingAllocator<HostMemory> allocator_;
  KernelTable<float> floats_{};
  KernelTable<bf16> halves_{};
  KernelTable<double> doubles_{};
};

}  // namespace forgery
