// Datasets without a manifest: folder names give the labels, and file names pair images with masks.

#include <forgery/image/io.hpp>
#include <set>

#include "data/layouts.hpp"
#include "data/table.hpp"

namespace forgery::detail {
namespace {

namespace fs = std::filesystem;

std::string lower_stem(const fs::path& file) { return lower_case(file.stem().string()); }

std::string label_for_folder_name(const std::string& name) {
  if (is_one_of(name, {"real", "authentic", "pristine", "au", "4cam_auth", "0_real"})) return "real";
  const bool forged = is_one_of(name, {"forged", "fake", "tampered", "tp", "sp", "modified tp", "4cam_splc", "1_fake"});
  return forged ? "forged" : "";
}

/// The user's mapping of the innermost folder wins. Otherwise the outermost known name decides.
std::string label_for_folder(const fs::path& folder, const DatasetOptions& options) {
  const std::string path = '/' + lower_case(folder.generic_string()) + "/";
  std::pair<std::size_t, std::size_t> best;  // Where the match ends, then its length.
  std::string label;
  for (const auto& [name, mapped] : options.labels) {
    const std::string key = '/' + lower_case((fs::path(name) / "").generic_string());
    const std::size_t at = path.rfind(key);
    if (at == std::string::npos || std::pair(at + key.size(), key.size()) < best) continue;
    best = {at + key.size(), key.size()};
    label = label_for_word(mapped);
  }
  if (!label.empty()) return label;
  for (const char* tree : {"/forged/full/", "/forged/partial/"}) {
    if (const std::size_t at = path.find(tree); at != std::string::npos) return label_for_word(path.substr(at));
  }
  for (const fs::path& part : folder) {
    if (label.empty()) label = label_for_folder_name(lower_case(part.string()));
  }
  return label;
}

/// The stem of the image that `file` is the mask of; nothing when it is not a mask.
std::optional<std::string> masked_stem(const fs::path& file) {
  const bool in_mask_folder = std::ranges::any_of(file.parent_path(), [](const fs::path& part) {
    const std::string name = lower_case(part.string());
    return is_one_of(name, {"gt", "mask", "masks", "edgemask", "ground_truth"}) || name.ends_with("groundtruth");
  });
  const std::string stem = lower_stem(file);
  if (stem.ends_with("_gt") || (in_mask_folder && (stem.ends_with("_mask") || stem.ends_with("_edgemask")))) {
    return stem.substr(0, stem.rfind('_'));
  }
  return in_mask_folder ? std::optional(stem) : std::nullopt;
}

/// Masks by their image's stem. Where stems repeat, the name of the folder that holds each tells them apart.
class MaskIndex {
public:
  void add(const std::string& stem, const fs::path& mask) {
    by_stem_[stem].push_back(mask);
    by_folder_[folder_key(stem, mask)].push_back(mask);
  }

  std::vector<fs::path> find(const std::string& stem, const fs::path& image) const {
    if (const auto near = by_folder_.find(folder_key(stem, image)); near != by_folder_.end()) return near->second;
    const auto any = by_stem_.find(stem);
    return any == by_stem_.end() ? std::vector<fs::path>{} : any->second;
  }

  const std::map<std::string, std::vector<fs::path>>& by_stem() const { return by_stem_; }

private:
  static std::string folder_key(const std::string& stem, const fs::path& file) {
    return lower_case(file.parent_path().filename().string()) + "/" + stem;
  }

  std::map<std::string, std::vector<fs::path>> by_stem_;
  std::map<std::string, std::vector<fs::path>> by_folder_;
};

Entry pair_with_mask(const fs::path& root, const fs::path& image, const std::string& label,
                     const std::vector<fs::path>& masks, bool mask_expected) {
  Entry entry{.example = {.image = root / image, .label = label}, .place = (root / image).string()};
  if (!entry.example.forged()) return entry;
  if (masks.size() == 1) {
    entry.example.mask = root / masks[0];
    entry.example.mask_style = style_of_mask(masks[0]);
  } else if (masks.size() > 1) {
    entry.fault = "has more than one mask: " + masks[0].string() + " and " + masks[1].string();
  } else if (mask_expected && !entry.example.wholly_forged()) {
    entry.fault = "its mask is missing";
  }
  return entry;
}

/// COVERAGE has image/7.tif, its forgery image/7t.tif, and mask/7forged.tif.
bool is_coverage_mask(const fs::path& file) {
  const std::string stem = lower_stem(file);
  const std::size_t digits = stem.find_first_not_of("0123456789");
  return digits > 0 && digits < stem.size() && stem.substr(digits) == "forged" &&
         lower_case(file.parent_path().string()) == "mask";
}

Listing list_coverage(const fs::path& root, const std::vector<fs::path>& files) {
  MaskIndex masks;
  for (const fs::path& file : files) {
    const std::string stem = lower_stem(file);
    if (is_coverage_mask(file)) masks.add(stem.substr(0, stem.find("forged")) + "t", file);
  }
  Listing listing{.layout = "COVERAGE"};
  for (const fs::path& file : files) {
    if (lower_case(file.parent_path().string()) != "image") continue;
    const std::string stem = lower_stem(file);
    const std::string label = stem.ends_with('t') ? "forged" : "real";
    listing.entries.push_back(pair_with_mask(root, file, label, masks.find(stem, file), true));
  }
  return listing;
}

Listing list_labelled_folders(const fs::path& root, const std::vector<fs::path>& files, const DatasetOptions& options) {
  MaskIndex masks;
  std::vector<fs::path> images;
  for (const fs::path& file : files) {
    if (lower_stem(file).ends_with("_edgemask_3")) continue;  // Columbia's second drawing of each mask.
    if (const std::optional<std::string> stem = masked_stem(file)) {
      masks.add(*stem, file);
    } else {
      images.push_back(file);
    }
  }
  const bool has_masks = !masks.by_stem().empty();
  Listing listing{.layout = has_masks ? "folders of images and masks" : "class folders"};
  std::set<std::string> stems;
  std::set<fs::path> unlabelled;
  for (const fs::path& image : images) {
    const std::string stem = lower_stem(image);
    stems.insert(stem);
    const std::string label = label_for_folder(image.parent_path(), options);
    if (!label.empty()) {
      listing.entries.push_back(pair_with_mask(root, image, label, masks.find(stem, image), has_masks));
    } else {
      unlabelled.insert(image.parent_path());
    }
  }
  if (listing.entries.empty()) {
    const std::string name = unlabelled.empty() ? "" : unlabelled.rbegin()->filename().string();
    fail(ErrorCode::bad_dataset, root.string(), ": no manifest.csv, and no folder whose name says real or forged",
         name.empty() ? "" : "; map folders to labels, as in --label " + name + "=forged");
  }
  for (const fs::path& folder : unlabelled) {
    listing.entries.push_back({.place = (root / folder).string(), .fault = "its images have no label; map it to one"});
  }
  for (const auto& [stem, paths] : masks.by_stem()) {
    if (stems.contains(stem)) continue;
    listing.entries.push_back({.place = (root / paths[0]).string(), .fault = "this mask's image is missing"});
  }
  return listing;
}

}  // namespace

std::vector<fs::path> images_below(const fs::path& folder) {
  std::vector<fs::path> images;
  try {
    fs::recursive_directory_iterator walk(folder, fs::directory_options::follow_directory_symlink);
    for (const fs::directory_entry& entry : walk) {
      const std::string name = entry.path().filename().string();
      if (name.starts_with('.') || name == "__MACOSX") {
        walk.disable_recursion_pending();
      } else if (has_image_extension(name) && !entry.is_directory()) {
        images.push_back(entry.path().lexically_relative(folder));
      }
    }
  } catch (const fs::filesystem_error& error) {
    fail(ErrorCode::io, folder.string(), ": ", error.what());
  }
  std::ranges::sort(images);
  return images;
}

bool has_forged_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::recursive_directory_iterator walk(
      folder, fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied, ignored);
  for (; walk != fs::recursive_directory_iterator(); walk.increment(ignored)) {
    if (walk.depth() == 1) walk.disable_recursion_pending();
    const fs::path& path = walk->path();
    if (label_for_folder_name(lower_case(path.filename().string())) == "forged" && walk->is_directory(ignored)) {
      return true;
    }
    if (is_coverage_mask(path.lexically_relative(folder))) return true;
  }
  return false;
}

Listing list_folder(const fs::path& folder, const DatasetOptions& options) {
  const std::vector<fs::path> files = images_below(folder);
  if (std::ranges::any_of(files, is_coverage_mask)) return list_coverage(folder, files);
  return list_labelled_folders(folder, files, options);
}

}  // namespace forgery::detail
