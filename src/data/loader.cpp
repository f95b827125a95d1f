#include <chrono>
#include <condition_variable>
#include <exception>
#include <forgery/data/loader.hpp>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace forgery {

class Loader::Workers {
public:
  struct Outcome {
    Sample sample;
    std::exception_ptr error;
  };

  Workers(std::function<Sample(std::uint64_t)> draw, std::uint64_t first_index, int threads, int lookahead)
      : draw_(std::move(draw)), lookahead_(lookahead), next_to_draw_(first_index), next_to_give_(first_index) {
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }

  ~Workers() {
    for (std::jthread& thread : threads_) thread.request_stop();  // all at once, before any is joined
  }

  Outcome take() {
    if (threads_.empty()) return attempt(next_to_give_++);
    std::unique_lock lock(mutex_);
    drawn_.wait(lock, [&] { return ready_.contains(next_to_give_); });
    Outcome outcome = std::move(ready_.extract(next_to_give_++).mapped());
    room_.notify_one();
    return outcome;
  }

private:
  Outcome attempt(std::uint64_t index) const {
    try {
      return {.sample = draw_(index)};
    } catch (...) {
      return {.error = std::current_exception()};
    }
  }

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (room_.wait(lock, stop, [&] { return next_to_draw_ - next_to_give_ < lookahead_; }) &&
           !stop.stop_requested()) {
      const std::uint64_t index = next_to_draw_++;
      lock.unlock();
      Outcome outcome = attempt(index);
      lock.lock();
      ready_.emplace(index, std::move(outcome));
      drawn_.notify_one();
    }
  }

  std::function<Sample(std::uint64_t)> draw_;
  std::uint64_t lookahead_;
  std::mutex mutex_;
  std::condition_variable drawn_;
  std::condition_variable_any room_;
  std::uint64_t next_to_draw_;
  std::uint64_t next_to_give_;
  std::map<std::uint64_t, Outcome> ready_;
  std::vector<std::jthread> threads_;  ///< Last, so that they are joined before what they use is destroyed.
};

Loader::Loader(std::function<Sample(std::uint64_t)> draw, std::uint64_t first_index, int threads, int lookahead) {
  require(threads >= 0, "a loader cannot have ", threads, " threads");
  require(lookahead >= 1 || threads == 0, "a loader's lookahead must be at least 1, not ", lookahead);
  workers_ = std::make_unique<Workers>(std::move(draw), first_index, threads, lookahead);
}

Loader::Loader(Loader&&) noexcept = default;
Loader& Loader::operator=(Loader&&) noexcept = default;
Loader::~Loader() = default;

Sample Loader::next() {
  const auto start = std::chrono::steady_clock::now();
  Workers::Outcome outcome = workers_->take();
  seconds_waited_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (outcome.error) std::rethrow_exception(outcome.error);
  return std::move(outcome.sample);
}

}  // namespace forgery
