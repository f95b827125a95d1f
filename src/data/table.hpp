#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace forgery::detail {

/// Without the blanks, and the no-break spaces, at its ends.
std::string_view trimmed(std::string_view text);

/// Of ASCII letters.
std::string lower_case(std::string_view text);

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// UTF-8 with "\n" line ends and no byte order mark.
std::string plain_text(std::string_view bytes);

struct TableRow {
  int line = 0;
  std::vector<std::string> cells;  ///< Trimmed; the last is never empty.
  bool unclosed_quote = false;

  std::string cell(std::size_t column) const { return column < cells.size() ? cells[column] : ""; }
};

/// Splits delimited text with quotes as in RFC 4180. Blank rows and rows that start with "# " are left out.
std::vector<TableRow> split_table(std::string_view text, char delimiter,
                                  std::size_t row_limit = std::numeric_limits<std::size_t>::max());

}  // namespace forgery::detail
