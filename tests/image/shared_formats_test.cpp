// Ordinary files from other programs, kept outside the repository.

#include <forgery/core/files.hpp>
#include <forgery/core/sha256.hpp>
#include <forgery/image/io.hpp>
#include <sstream>

#include "support/checks.hpp"

using namespace forgery;

TEST_CASE("the shared sample files give their listed sizes and pixels") {
  const std::filesystem::path folder = test::source_path("../shared/data/formats");
  if (!exists(folder)) {
    MESSAGE("skipped: there is no ../shared");
    return;
  }
  std::istringstream table(read_file(folder / "expected.tsv"));
  std::string line;
  std::getline(table, line);
  while (std::getline(table, line)) {
    std::string name;
    std::string digest;
    ImageSize size;
    std::istringstream(line) >> name >> size.width >> size.height >> digest;
    CAPTURE(name);
    try {
      const Image image = load_image(folder / name);
      CHECK(ImageSize{image.width(), image.height()} == size);
      CHECK(read_image_size(folder / name) == size);
      CHECK(sha256_hex({reinterpret_cast<const char*>(image.row(0)), image.samples().size()}).starts_with(digest));
    } catch (const Error& error) {
      const std::string message = error.what();
      CHECK_MESSAGE(message.find("this build cannot decode") != std::string::npos, message);
    }
  }
}
