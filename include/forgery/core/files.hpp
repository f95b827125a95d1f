#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace forgery {

/// The whole file. Errors name the file and the system's reason.
std::string read_file(const std::filesystem::path& path);

enum class Durability {
  cached,  ///< Survives the process being killed.
  synced,  ///< Survives a power cut too, at the cost of waiting for the disk.
};

/// Replaces `path` in one step: whatever happens, it holds either its old content or all of `bytes`.
void write_file(const std::filesystem::path& path, std::string_view bytes, Durability durability = Durability::cached);

}  // namespace forgery
