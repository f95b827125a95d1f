#pragma once

#include <string>
#include <string_view>

namespace forgery::html {

/// `text` as it must be written inside an element or a quoted attribute to stay text. Control characters, marks that
/// reorder text, and bytes that are not UTF-8 are spelled out, as "\xff".
std::string escape(std::string_view text);

/// A whole file as the value of a src attribute, such as data_uri("image/png", encode_png(image)).
std::string data_uri(std::string_view media_type, std::string_view bytes);

/// A self-contained page up to and including its heading. The page may load nothing from elsewhere.
///
/// Its style sheet covers text, tables and figures, light and dark; the classes `card` (a panel), `number` (a cell
/// aligned right) and `muted`; and the colours --ink, --muted, --line, --panel and --accent. `style` adds rules.
/// `script` runs once the page has loaded, and is the only script that the browser will run. Neither is escaped.
std::string page_start(std::string_view title, std::string_view style = {}, std::string_view script = {});

inline constexpr std::string_view page_end = "</main>\n</body>\n</html>\n";

}  // namespace forgery::html
