#pragma once

#include <filesystem>
#include <forgery/data/example.hpp>
#include <forgery/image/image.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace forgery {

struct DatasetOptions {
  std::filesystem::path root;  ///< Where a manifest's relative paths start, when that is not beside the manifest.
  /// Labels for folder names and for a manifest's own words, such as {"nature", "real"} and {"ai", "forged/full"}.
  std::map<std::string, std::string> labels;
  std::optional<MaskStyle> mask_style;  ///< Overrides the layout's.
  bool skip_bad = false;                ///< Moves entries with a problem to Dataset::skipped instead of failing.
};

/// Why an entry cannot be used.
struct Problem {
  std::string place;  ///< A manifest and line, or a file's name.
  std::string cause;
};

struct Dataset {
  std::vector<Example> examples;
  std::vector<Problem> skipped;
  std::string layout;              ///< What the path was recognized as, such as "COVERAGE".
  std::filesystem::path manifest;  ///< Empty for a layout of folders.
};

/// Reads a manifest, or a folder in one of the layouts of docs/datasets.md, and checks every file's header.
/// Unless `skip_bad` is set, any problem is an ErrorCode::bad_dataset whose message lists them all.
Dataset open_dataset(const std::filesystem::path& path, const DatasetOptions& options = {});

/// Whether the path says by itself which images are forged. A folder of photos does not, even with object masks.
bool looks_like_dataset(const std::filesystem::path& path);

/// 255 where forged and 0 elsewhere. Needs `example.mask_known()`.
GreyImage load_mask(const Example& example);

/// The same from a mask file's pixels, which may be 0/1, 0/255, coloured or blurred by JPEG.
GreyImage binarize_mask(const Image& pixels, MaskStyle style = MaskStyle::bright_is_forged);

}  // namespace forgery
