#pragma once

#include <array>
#include <csetjmp>
#include <cstdio>

namespace forgery::codecs {

/// libjpeg and libpng need their error handlers not to return, and an exception may not cross C code.
class LongJump {
public:
  /// False if `calls` ended in leave(). No destructor runs on that way out, so they must hold no object that has one.
  template <class Calls>
  bool completes(Calls&& calls) {
    if (setjmp(target_) != 0) return false;
    calls();
    return true;
  }

  [[noreturn]] void leave(const char* cause) {
    std::snprintf(cause_.data(), cause_.size(), "%s", cause);
    std::longjmp(target_, 1);
  }

  const char* cause() const { return cause_.data(); }

private:
  std::jmp_buf target_{};
  std::array<char, 256> cause_{};
};

}  // namespace forgery::codecs
