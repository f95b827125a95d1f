#pragma once

#include <forgery/data/example.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace forgery {

/// One entry as it was written: its paths are not resolved, and its label may be any word.
struct ManifestRow {
  int number = 0;  ///< The line that it starts on, or its place in a JSON array; from 1.
  std::string image;
  std::string mask;
  std::string label;
  std::string fault;  ///< Why the row could not be understood, if so.
};

enum class ManifestKind { table, json, list, nist, cocoglide };

struct Manifest {
  ManifestKind kind = ManifestKind::table;
  std::vector<ManifestRow> rows;
};

/// Parses any manifest of docs/datasets.md from its bytes, opening no file. Throws ErrorCode::bad_dataset.
Manifest parse_manifest(std::string_view bytes);

}  // namespace forgery
