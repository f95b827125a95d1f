#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

// Which files `forgery detect` reads, and which it writes.

namespace forgery::cli {

/// A file's device and inode, which are the same under all of its names.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;

struct InputFile {
  std::string path;
  std::size_t name_start = 0;  ///< From here on, `path` is relative to the folder that the user named.
  std::string problem;         ///< Set for a folder that could not be listed.
};

struct InputFiles {
  std::vector<InputFile> files;
  std::int64_t others = 0;  ///< Files in folders that are not images.
};

/// Files as given, and the images below folders in the order of their names. It leaves out the pictures that an
/// earlier run wrote to `out`, if that lies inside such a folder.
InputFiles find_input_files(const std::vector<std::string>& paths, const std::filesystem::path& out);

struct PicturePaths {
  std::string map;
  std::string overlay;
};

/// Chooses output paths that take the place of no input and of no other output.
class OutputPaths {
public:
  OutputPaths(const std::vector<InputFile>& inputs, const std::string& model);

  /// Throws unless `path`, given as `option`, can be written without losing an input or a photo.
  void require_free(std::string_view option, const std::string& path);

  /// Mirrors the input's place below `out`, and creates the folders on the way.
  PicturePaths for_pictures(const std::filesystem::path& out, const InputFile& input);

private:
  bool replaces_input(const std::string& path) const;
  bool claim(const std::string& path);

  std::set<FileIdentity> inputs_;
  std::unordered_set<std::string> claimed_;
  std::unordered_map<std::string, int> copies_;  ///< The last number tried after each name.
};

}  // namespace forgery::cli
