#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace forgery {

enum class ErrorCode {
  invalid_argument,    ///< A wrong option, or shapes that do not fit together.
  io,                  ///< A file is missing, or cannot be read or written.
  bad_image,           ///< An image file is damaged, or of a kind that this build cannot decode.
  bad_model,           ///< A model file or checkpoint is damaged, or holds another network.
  bad_dataset,         ///< A dataset's layout or manifest cannot be understood.
  too_large,           ///< The input is past a stated limit.
  out_of_memory,       ///< The device ran out of memory. It stays usable.
  device_unavailable,  ///< The requested device is not there, or failed.
  cancelled,           ///< The caller asked to stop.
  diverged,            ///< Training met a loss or gradient that is not finite.
};

/// The one exception type that the library throws.
class Error : public std::runtime_error {
public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const noexcept { return code_; }

private:
  ErrorCode code_;
};

/// Throws an Error whose message is `parts` written one after another.
template <class... Parts>
[[noreturn]] void fail(ErrorCode code, const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(code, message.str());
}

/// Checks a caller's argument.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(ErrorCode::invalid_argument, parts...);
}

}  // namespace forgery
