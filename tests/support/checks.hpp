#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <forgery/core/error.hpp>
#include <string>
#include <string_view>

namespace forgery::test {

inline std::filesystem::path source_path(std::string_view relative) {
  return std::filesystem::path(FORGERY_SOURCE_DIR) / relative;
}

/// An empty folder that is removed with its content.
class TemporaryFolder {
public:
  TemporaryFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "forgery-test-XXXXXX";
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

private:
  std::filesystem::path path_;
};

/// Checks that `action` throws an Error with `code`, whose message holds `words`.
template <class Action>
void check_error(ErrorCode code, std::string_view words, Action&& action) {
  try {
    action();
    FAIL_CHECK("no error; expected one with: " << std::string(words));
  } catch (const Error& error) {
    const std::string message = error.what();
    CAPTURE(message);
    CHECK(error.code() == code);
    CHECK_MESSAGE(message.find(words) != std::string::npos, "expected: " << std::string(words));
  }
}

}  // namespace forgery::test
