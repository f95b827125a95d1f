#include <nettle/base64.h>

#include <cstdint>
#include <forgery/core/sha256.hpp>
#include <forgery/core/text.hpp>
#include <forgery/report/html.hpp>

namespace forgery::html {
namespace {

constexpr std::string_view page_style = R"css(
:root { color-scheme: light dark; --ink: #1c2128; --muted: #59636e; --line: #d8dde3; --page: #f5f6f8; --panel: #fff;
  --accent: #0b62c4; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6eaef; --muted: #9ba6b2; --line: #39414b; --page: #12161b; --panel: #1c2229; --accent: #6cb2ff; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 72rem; margin: auto; padding: 1.5rem 1rem 3rem; }
h1 { font-size: 1.7rem; margin: 0 0 1rem; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; overflow-wrap: anywhere; }
a { color: var(--accent); }
code { font: 0.85em ui-monospace, monospace; overflow-wrap: anywhere; }
img, svg { max-width: 100%; }
figure { margin: 0; }
figcaption, .muted { color: var(--muted); }
table { border-collapse: collapse; width: 100%; }
th, td { padding: 0.3rem 0.6rem; border-bottom: 1px solid var(--line); text-align: left; }
th { color: var(--muted); font-weight: 600; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.card { margin: 0 0 1rem; padding: 1rem; border: 1px solid var(--line); border-radius: 8px; background: var(--panel);
  overflow-x: auto; }
.card > h2:first-child { margin-top: 0; }
)css";

std::string base64(std::string_view bytes) {
  std::string text(BASE64_ENCODE_RAW_LENGTH(bytes.size()), '\0');
  base64_encode_raw(text.data(), bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  return text;
}

/// How a content security policy names the one script that may run.
std::string script_source(std::string_view script) {
  const std::string hex = sha256_hex(script);
  std::string digest;
  for (std::size_t i = 0; i < hex.size(); i += 2) digest += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  return "'sha256-" + base64(digest) + "'";
}

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char letter : visible_text(text)) {
    if (letter == '&') {
      escaped += "&amp;";
    } else if (letter == '<') {
      escaped += "&lt;";
    } else if (letter == '>') {
      escaped += "&gt;";
    } else if (letter == '"') {
      escaped += "&quot;";
    } else if (letter == '\'') {
      escaped += "&#39;";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string data_uri(std::string_view media_type, std::string_view bytes) {
  return "data:" + std::string(media_type) + ";base64," + base64(bytes);
}

std::string page_start(std::string_view title, std::string_view style, std::string_view script) {
  std::string page =
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
      "style-src 'unsafe-inline'";
  if (!script.empty()) page += "; script-src " + script_source(script);
  page += "\">\n<title>" + escape(title) + "</title>\n<style>";
  page.append(page_style).append(style).append("</style>\n");
  if (!script.empty()) page.append("<script type=\"module\">").append(script).append("</script>\n");
  return page + "</head>\n<body>\n<main>\n<h1>" + escape(title) + "</h1>\n";
}

}  // namespace forgery::html
