#include "detect_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <forgery/core/text.hpp>
#include <forgery/image/io.hpp>
#include <optional>

namespace forgery::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view map_ending = ".map.png";
constexpr std::string_view overlay_ending = ".overlay.png";

std::optional<FileIdentity> identity_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

/// Photos recovered from a disk or saved by a messenger often lack their extension.
bool has_image_header(const std::string& path) {
  try {
    return read_image_size(path).width > 0;
  } catch (const Error&) {
    return false;
  }
}

struct FolderWalk {
  InputFiles& found;
  std::size_t name_start;
  std::optional<FileIdentity> out;
  std::set<std::optional<FileIdentity>> visited;

  void enter(const fs::path& folder, bool inside_out) {
    if (!visited.insert(identity_of(folder)).second) return;  // a link led back here
    std::vector<std::pair<std::string, bool>> entries;
    std::error_code problem;
    for (fs::directory_iterator entry(folder, problem), end; entry != end; entry.increment(problem)) {
      if (entry->path().filename().native().starts_with("._")) continue;  // macOS keeps a file's attributes there
      std::error_code ignored;
      entries.emplace_back(entry->path(), entry->is_directory(ignored));
    }
    if (problem) found.files.push_back({folder, 0, problem.message()});
    std::ranges::sort(entries);

    for (auto& [path, is_folder] : entries) {
      if (is_folder) {
        enter(path, inside_out || (out && identity_of(path) == out));
      } else if (inside_out && (path.ends_with(map_ending) || path.ends_with(overlay_ending))) {
        continue;
      } else if (has_image_extension(path) || has_image_header(path)) {
        found.files.push_back({std::move(path), name_start});
      } else {
        ++found.others;
      }
    }
  }
};

/// Valid UTF-8, so that JSON can name it, with room for an ending within a file system's 255 bytes.
fs::path portable(const fs::path& relative) {
  fs::path result;
  for (const fs::path& part : relative) {
    const std::string name = visible_text(part.native());
    std::size_t length = std::min<std::size_t>(name.size(), 220);
    while ((name[length] & 0xc0) == 0x80) --length;  // not inside a character
    result /= name.substr(0, length);
  }
  return result;
}

}  // namespace

InputFiles find_input_files(const std::vector<std::string>& paths, const fs::path& out) {
  InputFiles found;
  for (const std::string& path : paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      FolderWalk{found, (fs::path(path) / "").native().size(), identity_of(out)}.enter(path, false);
    } else {
      found.files.push_back({path, path.size() - fs::path(path).filename().native().size()});
    }
  }
  return found;
}

OutputPaths::OutputPaths(const std::vector<InputFile>& inputs, const std::string& model) {
  for (const InputFile& input : inputs) {
    if (const auto identity = identity_of(input.path)) inputs_.insert(*identity);
  }
  if (const auto identity = identity_of(model)) inputs_.insert(*identity);
}

void OutputPaths::require_free(std::string_view option, const std::string& path) {
  // As in `--report *.jpg`, where the report's name was forgotten.
  require(!has_image_extension(path) && !has_image_header(path), option, " needs a file of its own, but ", path,
          " names an image");
  require(claim(fs::absolute(path).lexically_normal()), option, " would overwrite ", path,
          ", which is an input or another output");
}

PicturePaths OutputPaths::for_pictures(const fs::path& out, const InputFile& input) {
  const fs::path stem = out / portable(input.path.substr(input.name_start));
  fs::create_directories(stem.parent_path());
  int& copies = copies_[stem];
  while (true) {
    const std::string start = ++copies == 1 ? stem.string() : stem.string() + "-" + std::to_string(copies);
    PicturePaths paths{start + std::string(map_ending), start + std::string(overlay_ending)};
    if (claim(paths.map) && !replaces_input(paths.overlay)) return paths;
  }
}

/// Outputs are first written beside their place, as ".partial".
bool OutputPaths::replaces_input(const std::string& path) const {
  return std::ranges::any_of(std::array{path, path + ".partial"}, [&](const std::string& written) {
    const auto identity = identity_of(written);
    return identity && inputs_.contains(*identity);
  });
}

bool OutputPaths::claim(const std::string& path) {
  std::string folded = path;  // some file systems ignore letter case
  for (char& letter : folded) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return !replaces_input(path) && claimed_.insert(std::move(folded)).second;
}

}  // namespace forgery::cli
