#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <forgery/core/files.hpp>

#include "support/checks.hpp"

namespace forgery::test {

/// What `action` and the libraries under it write to standard output and standard error.
template <class Action>
std::string printed_output(Action&& action) {
  struct Redirection {
    Redirection(int stream, const std::filesystem::path& path) : stream(stream), saved(dup(stream)) {
      std::fflush(nullptr);
      const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
      dup2(file, stream);
      close(file);
    }
    ~Redirection() {
      std::fflush(nullptr);
      dup2(saved, stream);
      close(saved);
    }
    int stream;
    int saved;
  };
  const TemporaryFolder folder;
  {
    const Redirection output(STDOUT_FILENO, folder / "printed");
    const Redirection errors(STDERR_FILENO, folder / "printed");
    action();
  }
  return read_file(folder / "printed");
}

}  // namespace forgery::test
