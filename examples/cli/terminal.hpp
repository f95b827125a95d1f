#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <forgery/core/text.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace forgery::cli {

/// A message of one or more lines, in which no file's name can drive the terminal.
inline std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t first = 0, end = 0; end != std::string_view::npos; first = end + 1) {
    end = text.find('\n', first);
    shown += (first > 0 ? "\n" : "") + visible_text(text.substr(first, end - first));
  }
  return shown;
}

/// A bar with the rate and time left, on standard error. Into a log it writes a plain line every half minute.
class ProgressBar {
public:
  ProgressBar(std::string unit, std::int64_t total) : unit_(std::move(unit)), total_(total) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void update(std::int64_t done, const std::string& note = "") {
    const Clock::time_point now = Clock::now();
    if (first_done_ < 0) first_done_ = done, started_ = now;  // a resumed run starts past zero
    if (now - drawn_ < std::chrono::milliseconds(on_terminal_ ? 200 : 30'000) || done == first_done_) return;
    drawn_ = now;
    const double rate = static_cast<double>(done - first_done_) / std::chrono::duration<double>(now - started_).count();
    const auto left = static_cast<long>(static_cast<double>(total_ - done) / rate);
    std::string bar(20, ' ');
    std::fill_n(bar.begin(), std::min<std::int64_t>(20, 20 * done / std::max<std::int64_t>(total_, 1)), '=');
    std::fprintf(stderr, "%s[%s] %ld/%ld  %.1f %s/s  %ld:%02ld left  %s%s", on_terminal_ ? "\r\033[K" : "", bar.c_str(),
                 static_cast<long>(done), static_cast<long>(total_), rate, unit_.c_str(), left / 60, left % 60,
                 note.c_str(), on_terminal_ ? "" : "\n");
    visible_ = on_terminal_;
  }

  /// Call before printing anything else.
  void clear() {
    if (std::exchange(visible_, false)) std::fputs("\r\033[K", stderr);
  }

private:
  using Clock = std::chrono::steady_clock;

  std::string unit_;
  std::int64_t total_;
  std::int64_t first_done_ = -1;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_ = started_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool visible_ = false;
};

}  // namespace forgery::cli
