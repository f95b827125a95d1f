#pragma once

#include <algorithm>
#include <cstddef>
#include <forgery/core/error.hpp>
#include <mutex>
#include <vector>

namespace forgery {

/// Keeps released blocks for the next tensors, so that a repeated computation asks the system for nothing.
/// `Source` has `void* take(size_t)`, which gives null when memory is out, and `void give_back(void*, size_t)`.
/// Reuse is safe on a device too, as long as all work goes through one ordered queue.
template <class Source>
class CachingAllocator {
public:
  explicit CachingAllocator(Source source = {}) : source_(source) {}
  CachingAllocator(const CachingAllocator&) = delete;
  CachingAllocator& operator=(const CachingAllocator&) = delete;
  ~CachingAllocator() { trim(0); }

  void* allocate(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    // The best fit. Among equals the last released, which may still be in the caches.
    auto best = free_.end();
    for (auto block = free_.begin(); block != free_.end(); ++block) {
      const bool fits = block->bytes >= bytes && block->bytes <= roomiest(bytes);
      if (fits && (best == free_.end() || block->bytes <= best->bytes)) best = block;
    }
    const bool reused = best != free_.end();
    Block block = reused ? *best : take(bytes);
    if (reused) free_.erase(best);
    block.recorded = recording_;
    hand_out(block);
    return block.memory;
  }

  void release(void* memory) noexcept {
    const std::lock_guard lock(mutex_);
    const auto block = std::find_if(used_.rbegin(), used_.rend(), [&](const Block& b) { return b.memory == memory; });
    if (--block->owners > 0) return;
    used_bytes_ -= block->bytes;
    free_.push_back(*block);
    used_.erase(std::next(block).base());
  }

  /// Recorded work will use its blocks again whenever it is replayed, so until end_recording() none is given back.
  void begin_recording() {
    const std::lock_guard lock(mutex_);
    recording_ = true;
  }

  /// Every block handed out since begin_recording(), released or not. Each now waits for one more release().
  std::vector<void*> end_recording() {
    const std::lock_guard lock(mutex_);
    recording_ = false;
    for (Block& block : used_) block.owners += block.recorded;
    for (const Block& block : free_) {
      if (block.recorded) hand_out(block);
    }
    std::erase_if(free_, [](const Block& block) { return block.recorded; });
    std::vector<void*> kept;
    for (Block& block : used_) {
      if (block.recorded) kept.push_back(block.memory);
      block.recorded = false;
    }
    return kept;
  }

  std::size_t held_bytes() const { return held_bytes_; }

private:
  struct Block {
    void* memory;
    std::size_t bytes;
    int owners = 0;
    bool recorded = false;
  };

  static std::size_t roomiest(std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__  // room to spare would hide overruns
    return bytes;
#else
    return 2 * bytes + 256;
#endif
  }

  void hand_out(Block block) {
    block.owners = 1;
    used_.push_back(block);
    used_bytes_ += block.bytes;
    peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  }

  Block take(std::size_t bytes) {
    // Holding at most twice the peak in use keeps memory flat under inputs of mixed sizes.
    trim(2 * std::max(peak_bytes_, used_bytes_ + bytes) - bytes);
    free_.reserve(free_.size() + used_.size() + 1);  // so that release() cannot fail
    void* memory = source_.take(bytes);
    if (memory == nullptr) {
      trim(0);
      memory = source_.take(bytes);
    }
    if (memory == nullptr) fail(ErrorCode::out_of_memory, "out of memory for a tensor of ", bytes, " bytes");
    held_bytes_ += bytes;
    return {memory, bytes};
  }

  /// Gives back the longest unused blocks until no more than `limit` is held.
  void trim(std::size_t limit) {
    if (recording_) return;
    auto block = free_.begin();
    for (; block != free_.end() && held_bytes_ > limit; ++block) {
      source_.give_back(block->memory, block->bytes);
      held_bytes_ -= block->bytes;
    }
    free_.erase(free_.begin(), block);
  }

  Source source_;
  std::mutex mutex_;
  std::vector<Block> free_, used_;
  std::size_t used_bytes_ = 0, peak_bytes_ = 0, held_bytes_ = 0;
  bool recording_ = false;
};

}  // namespace forgery
