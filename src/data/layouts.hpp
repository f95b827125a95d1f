#pragma once

#include <forgery/data/dataset.hpp>

namespace forgery::detail {

/// An example whose files have not been checked yet.
struct Entry {
  Example example;
  std::string place;
  std::string fault;  ///< What is already known to be wrong.
};

struct Listing {
  std::string layout;
  std::vector<Entry> entries;
};

/// The label that a word such as "Authentic", "1" or "fake/Full" stands for; empty when it is unknown.
std::string label_for_word(std::string_view word, const DatasetOptions& options = {});

/// Columbia's masks are known by their names, wherever they are listed.
MaskStyle style_of_mask(const std::filesystem::path& mask);

/// The manifest that a folder's layout puts at a fixed place; empty when there is none.
std::filesystem::path manifest_in(const std::filesystem::path& folder);

/// Relative paths in order, without what archivers and file browsers leave behind.
std::vector<std::filesystem::path> images_below(const std::filesystem::path& folder);

bool has_forged_folder(const std::filesystem::path& folder);

Listing list_manifest(const std::filesystem::path& file, const DatasetOptions& options);
Listing list_folder(const std::filesystem::path& folder, const DatasetOptions& options);

}  // namespace forgery::detail
