#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "status.hpp"

namespace forgery::cuda {

/// A ring of pinned buffers. An upload returns once its bytes are in them, so the host goes on to its next image
/// while the GPU copies and computes.
class Staging {
public:
  static constexpr std::size_t buffer_bytes = 4 << 20, buffer_count = 8;

  void upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    for (std::size_t done = 0; done < bytes; done += buffer_bytes) {
      const std::size_t piece = std::min(buffer_bytes, bytes - done);
      const Buffer& buffer = next_buffer();
      std::memcpy(buffer.memory.get(), static_cast<const std::byte*>(from) + done, piece);
      check(cudaMemcpyAsync(static_cast<std::byte*>(to) + done, buffer.memory.get(), piece, cudaMemcpyHostToDevice,
                            stream),
            "copy to the GPU");
      check(cudaEventRecord(buffer.copied.get(), stream), "record an event");
    }
  }

private:
  struct Buffer {
    Owned<void*> memory;
    Owned<cudaEvent_t> copied;
  };

  static cudaError_t pin(void** memory) { return cudaHostAlloc(memory, buffer_bytes, cudaHostAllocDefault); }

  const Buffer& next_buffer() {
    if (next_ == buffers_.size()) {
      buffers_.push_back({own("pin host memory", cudaFreeHost, pin),
                          own("create an event", cudaEventDestroy, cudaEventCreateWithFlags, cudaEventDisableTiming)});
    }
    const Buffer& buffer = buffers_[next_];
    next_ = (next_ + 1) % buffer_count;
    check(cudaEventSynchronize(buffer.copied.get()), "finish an upload");  // at once, if it was never recorded
    return buffer;
  }

  std::vector<Buffer> buffers_;
  std::size_t next_ = 0;
};

}  // namespace forgery::cuda
