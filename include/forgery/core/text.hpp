#pragma once

#include <string>
#include <string_view>

namespace forgery {

/// `text` as valid UTF-8 that shows as what it is, on one line. The bytes of control characters, of marks that reorder
/// text, and of anything that is not UTF-8 are spelled out, as "\xff". A file's name can hold any of them.
std::string visible_text(std::string_view text);

}  // namespace forgery
