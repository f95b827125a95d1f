#pragma once

// Finds two threads that touch the same memory, one of them writing, with no barrier between them. It sees device
// memory as well as shared memory, and does not depend on the order in which the threads happen to run.

#include <cstddef>
#include <span>

namespace forgery::emulator::hazards {

/// What has been touched so far is finished for every thread, for those of the block, or for those at the barrier.
void begin_grid();
void begin_block(std::span<const std::byte> shared);
void pass_barrier();

/// The running thread's own stack, which is not watched. While it is empty, no kernel runs and nothing is.
void watch_thread(std::span<const std::byte> stack);

/// A load or a store by the running thread. Counts its hazards in machine().hazards.
void touch(const void* pointer, std::size_t bytes, bool writes);

}  // namespace forgery::emulator::hazards
