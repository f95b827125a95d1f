// The kernels are compiled with -fsanitize=thread, which makes each load and store call the hooks at the end of this
// file. ThreadSanitizer's own runtime is not linked: it tells too few threads apart for one block.

#include "hazards.hpp"

#include <array>
#include <cstdint>
#include <unordered_map>

#include "emulator.hpp"

namespace forgery::emulator::hazards {
namespace {

constexpr std::size_t smallest_value = 2, page_values = 512;
constexpr unsigned several_threads = ~0U;

/// A period is what one block does from one barrier to the next.
struct Access {
  unsigned period = 0, thread = 0;
};

struct History {
  Access read, write;
};

std::unordered_map<std::uintptr_t, std::array<History, page_values>> pages;
unsigned period = 0, block_start = 0, grid_start = 0;
std::span<const std::byte> shared_bytes, stack_bytes;

bool holds(std::span<const std::byte> bytes, std::uintptr_t address) {
  return address - reinterpret_cast<std::uintptr_t>(bytes.data()) < bytes.size();
}

}  // namespace

void touch(const void* pointer, std::size_t bytes, bool writes) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (stack_bytes.empty() || holds(stack_bytes, address)) return;
  const Access now{period, thread_index.x};
  const unsigned oldest = holds(shared_bytes, address) ? block_start : grid_start;
  const auto by_other_block = [&](Access past) { return past.period >= oldest && past.period < block_start; };
  const auto by_other_thread = [&](Access past) { return past.period == now.period && past.thread != now.thread; };
  const auto unordered = [&](Access past) { return by_other_block(past) || by_other_thread(past); };
  for (std::uintptr_t value = address / smallest_value; value * smallest_value < address + bytes; ++value) {
    History& history = pages[value / page_values][value % page_values];
    if (unordered(history.write) || (writes && unordered(history.read))) ++machine().hazards;
    if (writes) {
      history.write = now;
    } else if (!by_other_block(history.read)) {
      history.read = {now.period, by_other_thread(history.read) ? several_threads : now.thread};
    }
  }
}

void begin_grid() { grid_start = ++period; }

void begin_block(std::span<const std::byte> shared) {
  block_start = ++period;
  shared_bytes = shared;
}

void pass_barrier() { ++period; }

void watch_thread(std::span<const std::byte> stack) { stack_bytes = stack; }

#ifdef FORGERY_WATCH_HAZARDS
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define FORGERY_HOOKS(BYTES)                                               \
  void __tsan_read##BYTES(void* address) { touch(address, BYTES, false); } \
  void __tsan_write##BYTES(void* address) { touch(address, BYTES, true); }

extern "C" {
FORGERY_HOOKS(1)
FORGERY_HOOKS(2)
FORGERY_HOOKS(4)
FORGERY_HOOKS(8)
FORGERY_HOOKS(16)
void __tsan_read_range(void* address, std::size_t bytes) { touch(address, bytes, false); }
void __tsan_write_range(void* address, std::size_t bytes) { touch(address, bytes, true); }
void __tsan_vptr_update(void**, void*) {}
void __tsan_init() {}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif

}  // namespace forgery::emulator::hazards
