#include "core/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace forgery {
namespace {

constexpr int spins_before_yielding = 2000;
constexpr int spins_before_sleeping = 2200;

void relax(int spins) {
  if (spins > spins_before_yielding) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace

ThreadPool::ThreadPool(int threads) : shares_(threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) workers_.emplace_back([this, thread] { serve(thread); });
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  stopping_ = true;
  epoch_ += 2;
  epoch_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(int count, Task task, const void* context) {
  if (count == 1 || workers_.empty()) {
    for (int index = 0; index < count; ++index) task(context, index);
    return;
  }
  task_ = task;
  context_ = context;
  for (int thread = 0; thread < threads(); ++thread) {
    shares_[thread].next.store(static_cast<int>(std::int64_t{count} * thread / threads()), std::memory_order_relaxed);
    shares_[thread].end = static_cast<int>(std::int64_t{count} * (thread + 1) / threads());
  }
  ++epoch_;
  if (sleeping_ > 0) epoch_.notify_all();
  work(0);
  // Closing the job turns late workers away, so a busy machine delays us only by tasks that really began.
  ++epoch_;
  for (int spins = 0; helping_ > 0; spins = std::min(spins + 1, spins_before_sleeping)) relax(spins);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve(int thread) {
  unsigned seen = 0;
  while (!stopping_) {
    for (int spins = 0; epoch_ == seen && spins < spins_before_sleeping; ++spins) relax(spins);
    if (epoch_ == seen) {
      ++sleeping_;
      epoch_.wait(seen);
      --sleeping_;
    }
    seen = epoch_;
    if (seen % 2 == 0) continue;
    ++helping_;
    if (epoch_ == seen) work(thread);
    --helping_;
  }
}

void ThreadPool::work(int thread) {
  try {
    for (int offset = 0; offset < threads(); ++offset) {
      Share& share = shares_[(thread + offset) % threads()];
      for (int index = 0; (index = share.next.fetch_add(1, std::memory_order_relaxed)) < share.end;)
        task_(context_, index);
    }
  } catch (...) {
    const std::lock_guard lock(failure_mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
}

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace forgery
