// From a manifest's rows to files and labels.

#include <forgery/core/files.hpp>
#include <forgery/data/manifest.hpp>

#include "data/layouts.hpp"
#include "data/table.hpp"

namespace forgery::detail {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Finds files whose names were written on a system that ignores letter case. Each folder is listed once.
class CaseInsensitiveFinder {
public:
  /// The one existing path that differs at most in case, or else `root / written`.
  fs::path find(const fs::path& root, const fs::path& written) {
    fs::path exact = root / written;
    if (is_present(exact)) return exact;
    fs::path found = root;
    for (const fs::path& part : written) {
      if (is_present(found / part)) {
        found /= part;
        continue;
      }
      const Names& names = names_in(found);
      const std::string key = lower_case(part.string());
      if (names.count(key) != 1) return exact;
      found /= names.find(key)->second;
    }
    return found;
  }

private:
  using Names = std::multimap<std::string, fs::path>;

  const Names& names_in(const fs::path& folder) {
    const auto [place, is_new] = folders_.try_emplace(folder);
    if (is_new) {
      std::error_code ignored;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder / ".", ignored)) {
        place->second.emplace(lower_case(entry.path().filename().string()), entry.path().filename());
      }
    }
    return place->second;
  }

  std::map<fs::path, Names> folders_;
};

/// NIST keeps its index two folders below the root that its paths start from.
fs::path root_of(const fs::path& file, const Manifest& manifest) {
  fs::path folder = file.parent_path();
  if (manifest.kind != ManifestKind::nist) return folder;
  fs::path above = (folder / "../..").lexically_normal();
  const auto found_from = [&](const fs::path& root) {
    return std::ranges::any_of(manifest.rows, [&](const ManifestRow& row) { return is_present(root / row.image); });
  };
  return !found_from(folder) && found_from(above) ? above : folder;
}

std::string layout_name(ManifestKind kind) {
  switch (kind) {
    case ManifestKind::json:
      return "IMDLBenCo JSON";
    case ManifestKind::list:
      return "MVSS-Net or CAT-Net list";
    case ManifestKind::nist:
      return "NIST index";
    case ManifestKind::cocoglide:
      return "CocoGlide";
    default:
      return "manifest";
  }
}

std::string standard_label(const std::string& lower) {
  const std::string head = lower.substr(0, lower.find('/'));
  if (is_one_of(head, {"real", "authentic", "pristine", "original", "negative", "0", "0.0", "n", "no", "false"})) {
    return "real";
  }
  if (!is_one_of(head, {"forged", "fake", "tampered", "manipulated", "positive", "1", "1.0", "y", "yes", "true"})) {
    return "";
  }
  return "forged" + lower.substr(head.size());
}

/// In lower case, with single slashes between its trimmed parts.
std::string tidy_label(std::string_view word) {
  std::string tidy;
  while (!word.empty()) {
    const std::size_t end = std::min(word.find_first_of("/\\"), word.size());
    const std::string part = lower_case(trimmed(word.substr(0, end)));
    if (!part.empty()) tidy += (tidy.empty() ? "" : "/") + part;
    word.remove_prefix(std::min(end + 1, word.size()));
  }
  return tidy;
}

}  // namespace

std::string label_for_word(std::string_view word, const DatasetOptions& options) {
  const std::string tidy = tidy_label(word);
  for (const auto& [name, label] : options.labels) {
    if (tidy_label(name) == tidy) return standard_label(tidy_label(label));
  }
  return standard_label(tidy);
}

MaskStyle style_of_mask(const fs::path& mask) {
  return lower_case(mask.string()).ends_with("_edgemask.jpg") ? MaskStyle::green_is_forged
                                                              : MaskStyle::bright_is_forged;
}

fs::path manifest_in(const fs::path& folder) {
  CaseInsensitiveFinder finder;
  for (const char* name : {"manifest.csv", "table.csv", "reference/manipulation/NC2016-manipulation-ref.csv"}) {
    fs::path file = finder.find(folder, name);
    if (is_present(file)) return file;
  }
  return {};
}

Listing list_manifest(const fs::path& file, const DatasetOptions& options) {
  const std::string bytes = read_file(file);
  Manifest manifest;
  try {
    manifest = parse_manifest(bytes);
  } catch (const Error& error) {
    fail(error.code(), file.string(), ": ", error.what());
  }
  const fs::path root = options.root.empty() ? root_of(file, manifest) : options.root;
  CaseInsensitiveFinder finder;
  Listing listing{.layout = layout_name(manifest.kind)};
  for (const ManifestRow& row : manifest.rows) {
    Entry entry{.fault = row.fault};
    entry.place = file.string() + (manifest.kind == ManifestKind::json ? ": entry " : ": line ");
    entry.place += std::to_string(row.number);
    Example& example = entry.example;
    example.image = finder.find(root, row.image);
    if (!row.mask.empty()) example.mask = finder.find(root, row.mask);
    example.mask_style = manifest.kind == ManifestKind::nist ? MaskStyle::dark_is_forged : style_of_mask(example.mask);
    example.label = !row.label.empty() ? label_for_word(row.label, options) : row.mask.empty() ? "real" : "forged";
    if (example.label.empty() && entry.fault.empty()) {
      entry.fault = "the label \"" + row.label + "\" is not real, forged or forged/...; map it to one of those";
    }
    listing.entries.push_back(std::move(entry));
  }
  return listing;
}

}  // namespace forgery::detail
