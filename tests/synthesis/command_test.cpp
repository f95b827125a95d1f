#include <forgery/data/dataset.hpp>

#include "photos.hpp"
#include "support/process.hpp"

using namespace forgery;

namespace {

struct SynthFolders {
  SynthFolders() {
    for (const int i : {0, 1}) test::save_png(photos / (std::to_string(i) + ".png"), test::textured_photo(56, 40, i));
  }

  test::Finished synth(const std::filesystem::path& out, std::vector<std::string> more = {}) const {
    more.insert(more.begin(), {"synth", photos, "--out", out, "--count", "4"});
    return test::run_command(more);
  }

  test::TemporaryFolder folder;
  std::filesystem::path photos = folder / "photos";
};

}  // namespace

TEST_CASE_FIXTURE(SynthFolders, "synth writes a dataset, with the same bytes on any number of threads") {
  CHECK(synth(folder / "a", {"--threads", "1"}).status == 0);
  CHECK(synth(folder / "b", {"--threads", "3"}).status == 0);
  CHECK(synth(folder / "c", {"--seed", "1"}).status == 0);
  const Dataset dataset = open_dataset(folder / "a");
  REQUIRE(dataset.examples.size() == 4);
  for (const Example& example : dataset.examples) {
    CHECK(example.label.starts_with("forged/partial/manual"));
    CHECK(read_image_size(example.image) == ImageSize{56, 40});
    CHECK(test::marked_count(load_mask(example)) > 0);
    CHECK(read_file(example.image) == read_file(folder / "b/images" / example.image.filename()));
    CHECK(read_file(example.image) != read_file(folder / "c/images" / example.image.filename()));
  }
  CHECK(test::run_command({"synth", folder / "a", "--out", folder / "d", "--count", "2"}).status == 0);
}

TEST_CASE_FIXTURE(SynthFolders, "synth overwrites only when asked, and never its source") {
  REQUIRE(synth(folder / "out").status == 0);
  const std::string first = read_file(folder / "out/images/000000.png");
  const test::Finished refused = synth(folder / "out", {"--seed", "1"});
  CHECK(refused.status == 2);
  CHECK(refused.errors.find("--overwrite") != std::string::npos);
  CHECK(read_file(folder / "out/images/000000.png") == first);
  CHECK(synth(folder / "out", {"--seed", "1", "--overwrite"}).status == 0);
  CHECK(read_file(folder / "out/images/000000.png") != first);
  CHECK(synth(photos, {"--overwrite"}).status == 2);
}

TEST_CASE_FIXTURE(SynthFolders, "synth names a damaged photo and goes on with the others") {
  write_file(photos / "1.png", "not an image");
  const test::Finished finished = synth(folder / "out", {"--authentic-share", "1"});
  CHECK(finished.status == 1);
  CHECK(finished.errors.find("1.png") != std::string::npos);
  CHECK(open_dataset(folder / "out").examples.size() == 2);
}
