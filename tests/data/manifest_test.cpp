#include <forgery/core/random.hpp>
#include <forgery/data/manifest.hpp>

#include "support/checks.hpp"

using namespace forgery;

namespace {

/// "image|mask|label" for each row, a line each.
std::string rows_of(std::string_view bytes) {
  std::string text;
  for (const ManifestRow& row : parse_manifest(bytes).rows) {
    text += row.fault.empty() ? row.image + '|' + row.mask + '|' + row.label + '\n' : "fault\n";
  }
  return text;
}

std::string in_utf16(std::string_view ascii) {
  std::string bytes = "\xff\xfe";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

}  // namespace

TEST_CASE("a manifest means the same however it was saved") {
  const std::string clean = "image,mask,label\nx/a b.jpg,m/a.png,1\nb.jpg,,0\n";
  const std::vector<std::string> forms = {
      clean,
      "\xef\xbb\xbf" + clean,
      in_utf16("image\tmask\tlabel\r\nx/a b.jpg\tm/a.png\t1\r\nb.jpg\t\t0\r\n"),
      "image,mask,label\rx/a b.jpg,m/a.png,1\rb.jpg,,0",
      "sep=;\r\nImage;MASK;Label;;\r\nx\\a b.jpg;m\\a.png;1;;\r\n;;;;\r\n\r\nb.jpg;None;0;;\r\n",
      "Test set, March\n\n\"image\",\"mask\",\"label\"\n\"x/a b.jpg\", \"m/a.png\",\"1\"\n\"b.jpg\",\"\",\"0\"\n",
      ",label,Mask Path,note,image_path\n0, 1 ,m/a.png\xc2\xa0,\"two\nlines\",x/a b.jpg\n1,0,N/A,,b.jpg\n",
      "# made by a script\nimage,mask,label\nx/a b.jpg,m/a.png,1\nimage,mask,label\nb.jpg,,0\n",
      "x/a b.jpg m/a.png 1\nb.jpg  None  0\n",
      "x/a b.jpg\tm/a.png\t1\nb.jpg\tNone\t0\n",
  };
  for (const std::string& form : forms) {
    CAPTURE(form);
    CHECK(rows_of(form) == "x/a b.jpg|m/a.png|1\nb.jpg||0\n");
  }
}

TEST_CASE("other tools' lists are read") {
  CHECK(rows_of(R"([["a.jpg", "a.png"], ["b.jpg", "Negative"], ["c.jpg"]])") == "a.jpg|a.png|\nb.jpg||\nfault\n");
  CHECK(rows_of("T p/a.tif,G t/a.png,jpg/a.jpg\nb.jpg,None\n") == "T p/a.tif|G t/a.png|\nb.jpg||\n");
  CHECK(rows_of("a.jpg 1\nb.jpg 0\n") == "a.jpg||1\nb.jpg||0\n");
  CHECK(rows_of("real,fake,mask,prompt\nr 1.png,f.png,m.png,cat\nr 1.png,g.png,n.png,dog\n") ==
        "r 1.png||real\nf.png|m.png|forged\ng.png|n.png|forged\n");
  CHECK(rows_of("TaskID|ProbeFileName|ProbeMaskFileName|IsTarget\nm|p/a.jpg|a.png|Y\nm|p/b.jpg||N\n") ==
        "p/a.jpg|a.png|Y\np/b.jpg||N\n");
}

TEST_CASE("rows keep the line that an editor shows") {
  const Manifest manifest = parse_manifest("image,mask,note\r\n\r\na.jpg,,\"x\r\ny\"\r\nb.jpg\r\n");
  REQUIRE(manifest.rows.size() == 2);
  CHECK(manifest.rows[0].number == 3);
  CHECK(manifest.rows[1].number == 5);
}

TEST_CASE("what could be misread is refused") {
  const auto refused = [](std::string_view bytes, std::string_view words) {
    test::check_error(ErrorCode::bad_dataset, words, [&] { parse_manifest(bytes); });
  };
  refused("\n \n", "is empty");
  refused("name,age\nAda,36\n", "is not a manifest");
  refused("image,truth\na.jpg,a.png\n", "line 1: the header has neither a mask nor a label");
  refused("image,mask,Mask\na.jpg,,a.png\n", "two columns are named mask");
  refused("image,mask\na.jpg,\n\"b.jpg,\nc.jpg,\n", "line 3: a quote is never closed");
  refused("[[\"a.jpg\", \"a.png\"],\n[\"b", "line 2");
  refused(std::string_view("PK\3\4\0", 5), "save a spreadsheet as CSV");
  CHECK(rows_of("image,mask\na,b.jpg,a.png\n,a.png\n") == "fault\nfault\n");
}

TEST_CASE("any names survive any delimiter and line end, and damage gives only an Error") {
  Random random(1);
  const auto pick = [&](std::string_view letters) { return letters[random.bits() % letters.size()]; };
  for (int round = 0; round < 300; ++round) {
    const char delimiter = pick(",;\t|");
    const std::string line_end = random.chance(0.5) ? "\r\n" : "\n";
    std::string text = std::string("image") + delimiter + "mask" + line_end;
    std::string expected;
    for (int cell = 0; cell < 6; ++cell) {
      std::string name = "x";
      for (int length = random.integer(0, 8); length > 0; --length) name += pick("ab ,;\t|\"'#[\n\xe9");
      name += ".png";
      text += '"';
      for (const char letter : name) text.append(letter == '"' ? 2 : 1, letter);
      text += '"' + (cell % 2 == 0 ? std::string(1, delimiter) : line_end);
      expected += name + (cell % 2 == 0 ? "|" : "|\n");
    }
    CAPTURE(text);
    CHECK(rows_of(text) == expected);

    text[random.bits() % text.size()] = pick("\"\n,[");
    text.resize(random.bits() % text.size());
    try {
      for (const ManifestRow& row : parse_manifest(text).rows) CHECK((!row.image.empty() || !row.fault.empty()));
    } catch (const Error& error) {
      CHECK(error.code() == ErrorCode::bad_dataset);
    }
  }
}
