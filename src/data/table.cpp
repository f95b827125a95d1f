#include "data/table.hpp"

#include <iconv.h>

#include <forgery/core/error.hpp>

namespace forgery::detail {
namespace {

std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* source = bytes.data();
  char* target = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::ptrdiff_t>(converter) != -1) {
    iconv(converter, &source, &unread, &target, &room);
    iconv_close(converter);
  }
  if (unread != 0) fail(ErrorCode::bad_dataset, "cannot be decoded as UTF-16; save it as UTF-8");
  text.resize(text.size() - room);
  return text;
}

/// Takes one cell off the front of `text`, up to its delimiter or line end.
std::string take_cell(std::string_view& text, char delimiter, int& line, bool& unclosed_quote) {
  std::string cell;
  while (delimiter != ' ' && text.starts_with(' ')) text.remove_prefix(1);
  if (text.starts_with('"')) {
    std::size_t at = 1;
    for (; at < text.size() && (text[at] != '"' || text.substr(at).starts_with("\"\"")); ++at) {
      if (text[at] == '"') ++at;
      if (text[at] == '\n') ++line;
      cell += text[at];
    }
    unclosed_quote = at == text.size();
    text.remove_prefix(std::min(at + 1, text.size()));
  }
  const std::size_t end = std::min(text.find_first_of(std::string{delimiter, '\n'}), text.size());
  cell += text.substr(0, end);
  text.remove_prefix(end);
  return std::string(trimmed(cell));
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\n", "\xc2\xa0"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string plain_text(std::string_view bytes) {
  std::string decoded;
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) bytes = decoded = from_utf16(std::string(bytes));
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  if (bytes.find('\0') != std::string_view::npos) {
    fail(ErrorCode::bad_dataset, "is not a text file; save a spreadsheet as CSV in UTF-8");
  }
  std::string text;
  char previous = 0;
  for (const char letter : bytes) {
    if (letter != '\n' || previous != '\r') text += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return text;
}

std::vector<TableRow> split_table(std::string_view text, char delimiter, std::size_t row_limit) {
  std::vector<TableRow> rows;
  for (int line = 1; !text.empty() && rows.size() < row_limit; ++line) {
    TableRow row{.line = line};
    for (bool more = true; more;) {
      row.cells.push_back(take_cell(text, delimiter, line, row.unclosed_quote));
      more = text.starts_with(delimiter);
      if (!text.empty()) text.remove_prefix(1);
    }
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    const bool comment = (row.cell(0) + ' ').starts_with("# ");
    if (row.unclosed_quote || (!row.cells.empty() && !comment)) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace forgery::detail
