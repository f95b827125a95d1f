#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

namespace forgery {

/// The folder that a run writes to. No other run can use it while this lives.
class RunFolder {
public:
  /// Refuses a folder that holds a run, unless that can be resumed and `resume` is set.
  RunFolder(std::filesystem::path folder, bool resume);

  std::filesystem::path checkpoint() const { return folder_ / "checkpoint.safetensors"; }
  std::filesystem::path model() const { return folder_ / "model.safetensors"; }
  std::filesystem::path metrics() const { return folder_ / "metrics.jsonl"; }
  std::filesystem::path page() const { return folder_ / "progress.html"; }

private:
  std::filesystem::path folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, std::fclose};
};

}  // namespace forgery
