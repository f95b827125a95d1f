#include <forgery/data/manifest.hpp>

#include <forgery/image/io.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "data/table.hpp"

namespace forgery {
namespace {

using detail::is_one_of;
using detail::lower_case;
using detail::TableRow;

constexpr std::string_view cell_delimiters = ",;\t|";
constexpr std::size_t rows_searched_for_header = 20;
constexpr std::size_t no_column = std::string::npos;

bool means_no_mask(std::string_view cell) {
  return is_one_of(lower_case(cell), {"", "none", "negative", "null", "nan", "na", "n/a", "#n/a", "-"});
}

ManifestRow manifest_row(int number, std::string image, std::string mask, std::string label) {
  if (means_no_mask(mask)) mask.clear();
  std::ranges::replace(image, '\\', '/');
  std::ranges::replace(mask, '\\', '/');
  std::string fault = image.empty() ? "names no image" : "";
  return {number, std::move(image), std::move(mask), std::move(label), std::move(fault)};
}

std::vector<TableRow> all_rows(std::string_view text, char delimiter) {
  std::vector<TableRow> rows = detail::split_table(text, delimiter);
  if (!rows.empty() && rows.back().unclosed_quote) {
    fail(ErrorCode::bad_dataset, "line ", rows.back().line, ": a quote is never closed");
  }
  return rows;
}

struct Header {
  TableRow row;
  char delimiter = ',';
  ManifestKind kind = ManifestKind::table;
  std::size_t image = no_column;
  std::size_t mask = no_column;
  std::size_t label = no_column;
  std::size_t original = no_column;  ///< CocoGlide lists each forgery beside the photo that it was made from.

  int known_columns() const { return image == no_column ? 0 : 1 + (mask != no_column) + (label != no_column); }
};

Header read_header(const TableRow& row, char delimiter) {
  std::vector<std::string> names;
  for (const std::string& cell : row.cells) {
    names.push_back(lower_case(cell));
    std::erase_if(names.back(), [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  }
  const auto column = [&](std::initializer_list<std::string_view> best_first) {
    for (const std::string_view name : best_first) {
      const auto found = std::ranges::find(names, name);
      if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
    }
    return no_column;
  };
  Header header{.row = row, .delimiter = delimiter};
  header.image = column({"image", "imagepath", "images", "img", "path", "file", "filename", "probefilename"});
  header.mask = column({"mask", "maskpath", "masks", "maskfile", "maskfilename", "gt", "probemaskfilename"});
  header.label = column({"label", "labels", "class", "istarget"});
  if (column({"probefilename"}) != no_column) header.kind = ManifestKind::nist;
  if (header.image == no_column && column({"real"}) != no_column) {
    header.kind = ManifestKind::cocoglide;
    header.image = column({"fake"});
    header.original = column({"real"});
  }
  return header;
}

/// The row and delimiter that give the most known columns. Titles may stand above it, but no entry.
std::optional<Header> find_header(std::string_view text) {
  Header best;
  for (const char delimiter : cell_delimiters) {
    for (const TableRow& row : detail::split_table(text, delimiter, rows_searched_for_header)) {
      if (has_image_extension(row.cell(0))) break;
      Header header = read_header(row, delimiter);
      if (header.known_columns() > best.known_columns()) best = std::move(header);
    }
  }
  return best.known_columns() > 0 ? std::optional(best) : std::nullopt;
}

Manifest parse_table(std::string_view text, const Header& header) {
  const std::vector<std::string>& names = header.row.cells;
  if (header.known_columns() == 1 && names.size() > 1) {  // Every image would pass for authentic.
    fail(ErrorCode::bad_dataset, "line ", header.row.line, ": the header has neither a mask nor a label column");
  }
  for (const std::size_t column : {header.image, header.mask, header.label}) {
    if (column != no_column && std::ranges::count(names, lower_case(names[column]), lower_case) > 1) {
      fail(ErrorCode::bad_dataset, "line ", header.row.line, ": two columns are named ", names[column]);
    }
  }
  Manifest manifest{.kind = header.kind};
  std::set<std::string> originals;
  for (const TableRow& row : all_rows(text, header.delimiter)) {
    if (row.line <= header.row.line || row.cells == names) continue;  // Joined files repeat their header.
    ManifestRow entry = manifest_row(row.line, row.cell(header.image), row.cell(header.mask), row.cell(header.label));
    if (header.kind == ManifestKind::cocoglide) {
      entry.label = "forged";
      const std::string original = row.cell(header.original);
      if (!original.empty() && originals.insert(original).second) {
        manifest.rows.push_back(manifest_row(row.line, original, "", "real"));
      }
    } else if (row.cells.size() > names.size()) {
      entry.fault = "has more cells than the header; put quotes around a name that holds the delimiter";
    }
    manifest.rows.push_back(std::move(entry));
  }
  return manifest;
}

/// Joins the words of "my photos/a.jpg my masks/a.png 1" into cells: a path ends at its extension.
std::vector<std::string> join_path_words(const std::vector<std::string>& words) {
  std::vector<std::string> cells;
  bool open = false;
  for (const std::string& word : words) {
    if (open) {
      cells.back() += ' ' + word;
    } else if (!word.empty()) {
      cells.push_back(word);
    } else {
      continue;
    }
    open = !has_image_extension(word) && (open || !means_no_mask(word));
  }
  return cells;
}

/// Lines of "image mask label" as MVSS-Net has them, or of "image,mask[,jpeg]" as CAT-Net does.
std::optional<Manifest> parse_list(std::string_view text, char delimiter) {
  const auto cells_of = [&](TableRow row) {
    if (delimiter == ' ') row.cells = join_path_words(row.cells);
    return row;
  };
  const std::vector<TableRow> first = detail::split_table(text, delimiter, 1);
  if (first.empty()) return std::nullopt;
  const TableRow sample = cells_of(first.front());
  if (sample.cells.size() < 2 || !has_image_extension(sample.cell(0))) return std::nullopt;

  Manifest manifest{.kind = ManifestKind::list};
  for (const TableRow& words : all_rows(text, delimiter)) {
    const TableRow row = cells_of(words);
    const bool label_only = row.cells.size() == 2 && !has_image_extension(row.cell(1)) && !means_no_mask(row.cell(1));
    const std::string third = has_image_extension(row.cell(2)) ? "" : row.cell(2);
    manifest.rows.push_back(label_only ? manifest_row(row.line, row.cell(0), "", row.cell(1))
                                       : manifest_row(row.line, row.cell(0), row.cell(1), third));
  }
  return manifest;
}

Manifest parse_json_pairs(std::string_view text) {
  nlohmann::json entries;
  try {
    entries = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    fail(ErrorCode::bad_dataset, error.what());
  }
  Manifest manifest{.kind = ManifestKind::json};
  for (const nlohmann::json& entry : entries) {
    const int number = static_cast<int>(manifest.rows.size()) + 1;
    if (entry.is_array() && entry.size() == 2 && entry[0].is_string() && (entry[1].is_string() || entry[1].is_null())) {
      const std::string mask = entry[1].is_null() ? "" : entry[1].get<std::string>();
      manifest.rows.push_back(manifest_row(number, std::string(detail::trimmed(entry[0].get<std::string>())),
                                           std::string(detail::trimmed(mask)), ""));
    } else {
      manifest.rows.push_back({.number = number, .fault = R"(is neither ["image", "mask"] nor ["image", "Negative"])"});
    }
  }
  return manifest;
}

}  // namespace

Manifest parse_manifest(std::string_view bytes) {
  const std::string text = detail::plain_text(bytes);
  if (const std::optional<Header> header = find_header(text)) return parse_table(text, *header);
  const std::string_view content = detail::trimmed(text);
  if (content.starts_with('[') && (content.ends_with(']') || detail::trimmed(content.substr(1)).starts_with('['))) {
    return parse_json_pairs(text);
  }
  for (const char delimiter : std::string(cell_delimiters) + ' ') {
    if (std::optional<Manifest> list = parse_list(text, delimiter)) return std::move(*list);
  }
  fail(ErrorCode::bad_dataset, content.empty() ? "is empty" : "is not a manifest",
       "; expected the header image,mask,label, or lines of an image and its mask");
}

}  // namespace forgery
