#include <forgery/data/sampler.hpp>
#include <set>

#include "photos.hpp"

using namespace forgery;

namespace {

/// Each picture is in a folder of its own name.
SamplerOptions with_generated(const test::TemporaryFolder& folder, int crop) {
  return {.photos = {folder / "photo"},
          .crop = crop,
          .generated = {{"diffusion/glide", folder / "made"}},
          .generated_share = 1};
}

}  // namespace

TEST_CASE("generated images are shown whole and pasted in, with true masks and labels") {
  const test::TemporaryFolder folder;
  const Image photo = test::textured_photo(64, 64, 1), made = test::textured_photo(64, 64, 2);
  test::save_png(folder / "photo/a.png", photo);
  test::save_png(folder / "made/a.png", made);
  SamplerOptions options = with_generated(folder, 0);
  options.processing = false;
  const Sampler sampler(options);
  std::set<std::string> seen;
  for (int index = 0; index < 30; ++index) {
    const Sample sample = sampler.draw(index);
    seen.insert(sample.label);
    const int marked = test::marked_count(sample.mask);
    if (sample.label.starts_with("forged/partial")) {
      CHECK((marked > 0 && marked <= 0.6 * 64 * 64));
      int changed = 0;
      for (std::size_t i = 0; i < sample.mask.pixel_count(); ++i) {
        changed += sample.mask.samples()[i] != 0 && sample.image.samples()[3 * i] != photo.samples()[3 * i] ? 1 : 0;
      }
      CHECK(changed > marked / 2);
    } else {
      CHECK(sample.image == (sample.label == "real" ? photo : made));
      CHECK(marked == (sample.label == "real" ? 0 : 64 * 64));
    }
  }
  CHECK(seen == std::set<std::string>{"real", "forged/full/diffusion/glide", "forged/partial/diffusion/glide"});
  CHECK(sampler.labels() == std::vector<std::string>{"forged/full/diffusion/glide", "forged/partial/diffusion/glide"});
}

TEST_CASE("a picture comes out the same as a JPEG photo and as a generated PNG") {
  const test::TemporaryFolder folder;
  const Image picture = test::textured_photo(80, 64, 1);
  test::save_png(folder / "made/a.png", picture);
  std::filesystem::create_directory(folder / "photo");
  write_file(folder / "photo/a.jpg", encode_jpeg(picture, {.quality = 71}));
  SamplerOptions options = with_generated(folder, 32);
  options.authentic_share = 0;
  const synthesis::PhotoPool pool(options.photos, options.generated, 1);
  int compared = 0;
  for (int seed = 0; seed < 30; ++seed) {
    Random first(seed), second(seed);
    const Sample forged = pool.draw({.size = 32, .rounds = 1}, 0, 0, first);
    if (!forged.label.starts_with("forged/full")) continue;
    CHECK(forged.image == pool.draw({.size = 32, .rounds = 0}, 0, 0, second).image);
    ++compared;
  }
  CHECK(compared > 3);
}

TEST_CASE("the size of a whole sample does not tell its class") {
  const test::TemporaryFolder folder;
  test::save_png(folder / "photo/a.png", test::textured_photo(90, 70, 1));
  test::save_png(folder / "made/a.png", test::textured_photo(48, 48, 2));
  const Sampler sampler(with_generated(folder, 0));
  for (int index = 0; index < 12; ++index) {
    const Image image = sampler.draw(index).image;
    CHECK(ImageSize{image.width(), image.height()} == ImageSize{48, 48});
  }
}

TEST_CASE("generated sources are parsed, and bad ones refused") {
  const auto sources = parse_generated_sources({"gan=a=b", "forged/full/diffusion/glide=c"});
  CHECK((sources[0].label == "gan" && sources[0].folder == "a=b" && sources[1].label == "diffusion/glide"));
  for (const std::string text : {"folder", "gan="}) {
    test::check_error(ErrorCode::invalid_argument, "LABEL=DIR", [&] { parse_generated_sources({text}); });
  }
  for (const std::string text : {"=folder", "a/b/c=folder", "a/=folder"}) {
    test::check_error(ErrorCode::invalid_argument, "FAMILY", [&] { parse_generated_sources({text}); });
  }
  test::check_error(ErrorCode::invalid_argument, "need photos", [&] { Sampler({.generated = sources}); });
}
