#include <forgery/core/sha256.hpp>
#include <forgery/core/text.hpp>

#include "support/checks.hpp"

using namespace forgery;

TEST_CASE("visible text keeps every script and spells out the rest") {
  CHECK(visible_text("é 写真 صورة 😀") == "é 写真 صورة 😀");
  CHECK(visible_text("a\n\x1b[2J\x7f") == R"(a\x0a\x1b[2J\x7f)");
  CHECK(visible_text("\xc2\x9b") == R"(\xc2\x9b)");                               // a terminal's control sequence
  CHECK(visible_text(std::string{'\xe2', '\x80', '\xae'}) == R"(\xe2\x80\xae)");  // right-to-left override
  CHECK(visible_text("caf\xe9.jpg") == R"(caf\xe9.jpg)");                         // Latin-1
  CHECK(visible_text("\xc0\xbc \xed\xa0\x80 \xf4\x90\x80\x80 \xe5\x86") ==
        R"(\xc0\xbc \xed\xa0\x80 \xf4\x90\x80\x80 \xe5\x86)");  // overlong, surrogate, too high, cut short
}

TEST_CASE("SHA-256 gives the standard's digests") {
  CHECK(sha256_hex({}) == "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  CHECK(sha256_hex("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}
