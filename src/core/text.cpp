#include <array>
#include <bit>
#include <forgery/core/text.hpp>

namespace forgery {
namespace {

bool is_visible(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool outside_unicode = (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff;
  return !control && !breaks_or_reorders && !outside_unicode;
}

/// The bytes taken by the visible character that `text` starts with, or 0 if it starts with none.
std::size_t visible_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const std::size_t length = std::countl_one(first);
  if (length == 0) return is_visible(first) ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = first & (0x7f >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if (byte >> 6 != 2) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> smallest_code = {0, 0, 0x80, 0x800, 0x10000};
  return code >= smallest_code[length] && is_visible(code) ? length : 0;
}

}  // namespace

std::string visible_text(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = visible_length(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    if (length > 0) {
      shown += text.substr(0, length);
    } else {
      shown += {'\\', 'x', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return shown;
}

}  // namespace forgery
