#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <forgery/core/files.hpp>
#include <vector>

#include "support/checks.hpp"

namespace forgery::test {

struct Finished {
  int status = 0;  ///< 128 and the signal's number if one ended it.
  std::string output;
  std::string errors;
};

/// Runs a program with no shell in between, so that arguments may hold anything.
inline Finished run_program(std::vector<std::string> arguments) {
  const TemporaryFolder folder;
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, (folder / "output").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, (folder / "errors").c_str(), O_WRONLY | O_CREAT, 0600);
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  pid_t child = 0;
  const int problem = posix_spawn(&child, pointers[0], &streams, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  REQUIRE_MESSAGE(problem == 0, "cannot start " << arguments[0]);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(folder / "output"),
          read_file(folder / "errors")};
}

/// Runs the forgery command, as in run_command({"detect", path, "--json"}).
inline Finished run_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), FORGERY_COMMAND);
  return run_program(std::move(arguments));
}

}  // namespace forgery::test
