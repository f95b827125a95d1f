#include "train/run_folder.hpp"

#include <sys/file.h>

#include <cerrno>
#include <forgery/core/error.hpp>

namespace forgery {

RunFolder::RunFolder(std::filesystem::path folder, bool resume) : folder_(std::move(folder)) {
  require(!folder_.empty(), "training needs a folder for its output");
  std::error_code problem;
  create_directories(folder_, problem);
  if (problem) fail(ErrorCode::io, "cannot create the folder ", folder_.string(), ": ", problem.message());
  lock_.reset(std::fopen((folder_ / ".lock").c_str(), "ae"));
  if (!lock_) fail(ErrorCode::io, "cannot write to ", folder_.string(), ": ", std::generic_category().message(errno));
  // The lock ends with the process, however that ends. Some cluster file systems have no locks, and must do without.
  const bool taken = flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  require(!taken, folder_.string(), " is in use by another run");

  if (exists(checkpoint())) {
    require(resume, folder_.string(), " already holds a run; resume it, or choose another folder");
    return;
  }
  for (const std::filesystem::path& file : {model(), metrics(), page()}) {
    require(!exists(file), folder_.string(), " holds ", file.filename().string(),
            " but no checkpoint to resume; choose another folder");
  }
}

}  // namespace forgery
