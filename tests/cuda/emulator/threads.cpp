// Each thread of a block is a fiber, which runs until its next barrier or shuffle. A warp goes as far as it can before
// the next one starts, blocks take turns at running their threads upward and downward, and shared memory starts as
// NaN. So a value that is read without a barrier is wrong.

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "emulator.hpp"
#include "hazards.hpp"

namespace forgery::emulator {

uint3 thread_index, block_index;
float* shared_memory;

namespace {

constexpr unsigned warp_size = 32, max_threads = 1024;
constexpr std::size_t stack_bytes = 128 << 10;

/// For the compiler's own setjmp, which unlike swapcontext makes no system call and upsets no sanitizer.
using Registers = std::array<void*, 5>;

enum class Phase { ready, at_shuffle, at_barrier, done };

struct Fiber {
  Registers registers;
  std::unique_ptr<std::byte[]> stack;
  Phase phase;
  const char* barrier;
  float offered, received;
  int distance;
};

std::array<Fiber, max_threads> fibers;
Registers scheduler;
const std::function<void()>* running_kernel;

[[gnu::noinline]] void jump(Registers& to) { __builtin_longjmp(to.data(), 1); }

[[gnu::noinline]] void switch_between(Registers& from, Registers& to) {
  if (__builtin_setjmp(from.data()) == 0) jump(to);
}

void pause_at(Phase phase) {
  Fiber& fiber = fibers[thread_index.x];
  fiber.phase = phase;
  hazards::watch_thread({});
  switch_between(fiber.registers, scheduler);
  hazards::watch_thread({fiber.stack.get(), stack_bytes});
}

void run_kernels_forever() {
  hazards::watch_thread({fibers[thread_index.x].stack.get(), stack_bytes});
  for (;;) {
    (*running_kernel)();
    pause_at(Phase::done);
  }
}

[[gnu::noinline]] void start(Fiber& fiber) {
  fiber.stack = std::make_unique_for_overwrite<std::byte[]>(stack_bytes);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = fiber.stack.get(), .ss_flags = 0, .ss_size = stack_bytes};
  context.uc_link = nullptr;
  makecontext(&context, run_kernels_forever, 0);
  if (__builtin_setjmp(scheduler.data()) == 0) setcontext(&context);
}

bool run_warp(unsigned first, bool upward) {
  const std::span warp(&fibers[first], warp_size);
  for (;;) {
    unsigned shuffling = 0;
    for (unsigned i = 0; i < warp_size; ++i) {
      thread_index.x = first + (upward ? i : warp_size - 1 - i);
      Fiber& fiber = fibers[thread_index.x];
      if (fiber.phase == Phase::ready) fiber.stack ? switch_between(scheduler, fiber.registers) : start(fiber);
      shuffling += fiber.phase == Phase::at_shuffle;
    }
    if (shuffling < warp_size) return shuffling == 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      warp[lane].received = warp[lane ^ warp[lane].distance].offered;
      warp[lane].phase = Phase::ready;
    }
  }
}

bool run_block(unsigned threads, bool upward) {
  const std::span block(fibers.data(), threads);
  for (;;) {
    for (Fiber& fiber : block) fiber.phase = Phase::ready;
    for (unsigned i = 0; i < threads; i += warp_size) {
      if (!run_warp(upward ? i : threads - warp_size - i, upward)) return false;
    }
    const Fiber& first = block.front();
    const auto in_step = [&](const Fiber& fiber) {
      return fiber.phase == first.phase && (fiber.phase == Phase::done || fiber.barrier == first.barrier);
    };
    if (!std::ranges::all_of(block, in_step)) return false;
    if (first.phase == Phase::done) return true;
    machine().barriers.insert(first.barrier);
    hazards::pass_barrier();
  }
}

}  // namespace

bool run_grid(unsigned blocks, unsigned threads, std::size_t shared_bytes, const std::function<void()>& kernel) {
  static bool upward = false;
  running_kernel = &kernel;
  std::vector<float> shared(shared_bytes / sizeof(float));
  shared_memory = shared.data();
  const long hazards_before = machine().hazards;
  hazards::begin_grid();
  for (unsigned block = 0; block < blocks; ++block) {
    block_index.x = blocks - 1 - block;  // a GPU promises no order
    std::ranges::fill(shared, NAN);
    upward = !upward;
    hazards::begin_block(std::as_bytes(std::span(shared)));
    if (run_block(threads, upward)) continue;
    for (Fiber& fiber : fibers) fiber.stack.reset();
    return false;
  }
  return machine().hazards == hazards_before || !machine().removed_barrier.empty();
}

void wait_for_block(const char* site) {
  if (!machine().removed_barrier.empty() && machine().removed_barrier == site) return;
  fibers[thread_index.x].barrier = site;
  pause_at(Phase::at_barrier);
}

float exchange_in_warp(float value, int distance) {
  Fiber& fiber = fibers[thread_index.x];
  fiber.offered = value;
  fiber.distance = distance;
  pause_at(Phase::at_shuffle);
  return fiber.received;
}

}  // namespace forgery::emulator
