#pragma once

#include <cstdint>
#include <forgery/data/sample.hpp>
#include <functional>
#include <memory>

namespace forgery {

/// Draws samples ahead of their use, and hands them out in index order whatever the number of threads.
class Loader {
public:
  /// `draw` is called from `threads` threads at once, for at most `lookahead` samples that next() has not yet given.
  /// With no threads, next() itself draws.
  Loader(std::function<Sample(std::uint64_t)> draw, std::uint64_t first_index, int threads, int lookahead);
  Loader(Loader&&) noexcept;
  Loader& operator=(Loader&&) noexcept;
  ~Loader();

  /// Throws what the draw of this index threw; the next call goes on with the next index.
  Sample next();

  /// The time spent inside next() so far. Call it from the thread that calls next().
  double seconds_waited() const { return seconds_waited_; }

private:
  class Workers;
  std::unique_ptr<Workers> workers_;
  double seconds_waited_ = 0;
};

}  // namespace forgery
