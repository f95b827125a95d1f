#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace forgery {

/// Runs the tasks of one kernel at a time, on the caller's thread and `threads` - 1 others.
/// A network launches hundreds of kernels of some microseconds each, so workers spin briefly before they sleep.
class ThreadPool {
public:
  using Task = void (*)(const void* context, int index);

  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return static_cast<int>(shares_.size()); }
  /// Calls `task` for each index below `count`, and rethrows the first exception.
  void run(int count, Task task, const void* context);

private:
  /// Each thread starts on its own run of tasks, whose inputs it probably wrote itself, and then helps the others.
  struct alignas(64) Share {
    std::atomic<int> next;
    int end;
  };

  void serve(int thread);
  void work(int thread);
  void stop();

  std::vector<Share> shares_;
  std::vector<std::thread> workers_;
  Task task_ = nullptr;
  const void* context_ = nullptr;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  alignas(64) std::atomic<unsigned> epoch_ = 0;  // odd while a job is open
  std::atomic<bool> stopping_ = false;
  alignas(64) std::atomic<int> helping_ = 0;
  std::atomic<int> sleeping_ = 0;
};

/// The cores that this process may use.
int available_cores();

}  // namespace forgery
