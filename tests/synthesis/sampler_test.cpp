#include <forgery/data/sampler.hpp>
#include <forgery/data/shuffle.hpp>
#include <map>
#include <set>

#include "photos.hpp"

using namespace forgery;

namespace {

/// Three 64x48 photos, each with an object.
void write_photos(const std::filesystem::path& images, const std::filesystem::path& masks) {
  for (int i = 0; i < 3; ++i) {
    test::save_png(images / (std::to_string(i) + ".png"), test::textured_photo(64, 48, i));
    test::save_png(masks / (std::to_string(i) + ".png"), test::rectangle_mask(64, 48, 10, 12, 28, 30));
  }
}

}  // namespace

TEST_CASE("each epoch is a new order of all entries") {
  for (const std::uint64_t count : {1, 2, 17, 64}) {
    std::vector<std::uint64_t> first, second;
    for (std::uint64_t i = 0; i < count; ++i) {
      first.push_back(shuffled_index(i, count, 9));
      second.push_back(shuffled_index(count + i, count, 9));
    }
    CHECK(std::set(first.begin(), first.end()).size() == count);
    CHECK(std::ranges::max(first) == count - 1);
    CHECK(std::ranges::is_permutation(first, second));
    if (count > 2) CHECK(first != second);
  }
}

TEST_CASE("object masks are paired with their photos, and are no photos themselves") {
  for (const auto& [images, masks] : {std::pair{"images", "masks"}, {"X-Image", "X-Mask"}}) {
    const test::TemporaryFolder folder;
    write_photos(folder / images, folder / masks);
    std::filesystem::remove(folder / masks / "1.png");
    write_file(folder / images / "._0.png", "not an image");
    const std::vector<Example> photos = synthesis::open_photo_source(folder.path()).photos;
    REQUIRE(photos.size() == 3);
    CHECK(photos[0].mask == folder / masks / "0.png");
    CHECK(photos[1].mask.empty());
    CHECK(test::marked_count(synthesis::load_photo(photos[0]).read_mask()) == 18 * 18);
  }
}

TEST_CASE("synthesized samples are repeatable, of every kind, and labelled as their masks say") {
  const test::TemporaryFolder folder;
  write_photos(folder / "images", folder / "masks");
  const Sampler sampler({.photos = {folder.path()}, .crop = 40, .seed = 1});
  CHECK(sampler.size() == 3);
  std::map<std::string, int> labels;
  for (int index = 0; index < 200; ++index) {
    const Sample sample = sampler.draw(index);
    ++labels[sample.label];
    CHECK(sample.image.pixel_count() == 1600);
    CHECK(sample.valid_width * sample.valid_height == 1600);
    const int forged = test::marked_count(sample.mask);
    CHECK(forged + std::ranges::count(sample.mask.samples(), 0) == 1600);
    CHECK(forged <= 960);
    CHECK((forged == 0) == (sample.label == "real"));
  }
  CHECK(labels.size() == 5);
  CHECK(labels["real"] == doctest::Approx(50).epsilon(0.3));
  CHECK(labels["forged/partial/manual/splice"] > labels["forged/partial/manual/inpainting"]);
  CHECK(sampler.draw(3).image == Sampler({.photos = {folder.path()}, .crop = 40, .seed = 1}).draw(3).image);
  CHECK(sampler.draw(3).image != Sampler({.photos = {folder.path()}, .crop = 40, .seed = 2}).draw(3).image);
}

TEST_CASE("without processing, pixels change under the mask and nowhere beyond its feathered edge") {
  const test::TemporaryFolder folder;
  const Image photo = test::textured_photo(64, 48, 1);
  const Sampler sampler(
      {.photos = {test::save_png(folder / "a.png", photo)}, .crop = 0, .authentic_share = 0, .processing = false});
  for (int index = 0; index < 40; ++index) {
    const Sample sample = sampler.draw(index);
    const GreyImage near = gaussian_blur(sample.mask, 4);
    int changed_inside = 0, changed_far_away = 0;
    for (int y = 0; y < 48; ++y) {
      for (int x = 0; x < 64; ++x) {
        if (sample.image.at(x, y) == photo.at(x, y)) continue;
        changed_inside += sample.mask.at(x, y) / 255;
        changed_far_away += near.at(x, y) == 0 ? 1 : 0;
      }
    }
    CHECK(2 * changed_inside > test::marked_count(sample.mask));
    CHECK(changed_far_away == 0);
  }
}

TEST_CASE("a forged sample and its authentic twin have the same camera and saving") {
  const synthesis::Photo host{test::textured_photo(200, 200, 1)};
  const auto draw_donor = [](Random&) { return synthesis::Photo{test::textured_photo(99, 99, 2)}; };
  int compared = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Random first(seed), second(seed);
    const Sample forged = synthesis::synthesize(host, draw_donor, {.size = 128, .rounds = 1}, first);
    const Sample authentic = synthesis::synthesize(host, draw_donor, {.size = 128, .rounds = 0}, second);
    if (test::marked_count(crop(forged.mask, 0, 0, 40, 40)) > 0) continue;
    ++compared;
    CHECK(crop(forged.image, 0, 0, 14, 14) == crop(authentic.image, 0, 0, 14, 14));
  }
  CHECK(compared >= 5);
}

TEST_CASE("photos and crops of any size work") {
  const test::TemporaryFolder folder;
  for (const auto& [width, height] : {std::pair{1, 1}, {2, 90}, {70, 3}}) {
    test::save_png(folder / "images" / (std::to_string(width) + ".png"), test::textured_photo(width, height, 1));
    test::save_png(folder / "masks" / (std::to_string(width) + ".png"), GreyImage(width, height, 255));
  }
  for (const int side : {0, 1, 5, 33}) {
    const Sampler sampler({.photos = {folder.path()}, .crop = side});
    for (int index = 0; index < 30; ++index) {
      const Sample sample = sampler.draw(index);
      CHECK((side == 0 ? sample.image.width() >= 32 : sample.image.width() == side));
      CHECK(sample.mask.pixel_count() == sample.image.pixel_count());
    }
  }
}

TEST_CASE("a forged dataset's masks are added to, and its authentic images give the authentic samples") {
  const test::TemporaryFolder folder;
  write_photos(folder / "images", folder / "masks");
  write_file(folder / "manifest.csv", "image,mask,label\nimages/0.png,masks/0.png,forged\nimages/1.png,,real\n");
  const Sampler sampler({.photos = {folder.path()}, .crop = 0, .authentic_share = 0.5, .processing = false});
  int grown = 0, authentic = 0;
  for (int index = 0; index < 20; ++index) {
    const Sample sample = sampler.draw(index);
    if (sample.label == "real") {
      CHECK(sample.image == test::textured_photo(64, 48, 1));
      ++authentic;
    } else {
      CHECK(crop(sample.mask, 10, 12, 18, 18) == GreyImage(18, 18, 255));
      grown += test::marked_count(sample.mask) > 18 * 18 ? 1 : 0;
    }
  }
  CHECK(grown >= 5);
  CHECK(authentic >= 5);
}

TEST_CASE("an epoch holds each example once, with the mask that its label implies, and padding") {
  const test::TemporaryFolder folder;
  const Image photo = test::textured_photo(20, 12, 1);
  const auto file = test::save_png(folder / "a.png", photo);
  const Sampler sampler(
      {.examples = {{file, {}, "real"}, {file, {}, "forged/full/gan"}, {file, {}, "forged/partial"}}, .crop = 32});
  for (const int first : {0, 3}) {
    std::map<std::string, Sample> samples;
    for (int index = first; index < first + 3; ++index) samples[sampler.draw(index).label] = sampler.draw(index);
    REQUIRE(samples.size() == 3);
    CHECK(samples["real"].mask == GreyImage(32, 32));
    CHECK(samples["forged/full/gan"].mask == GreyImage(32, 32, 255));
    CHECK(samples["forged/partial"].mask.empty());
    const Sample& sample = samples["real"];
    CHECK(sample.valid_width == 20);
    CHECK(sample.valid_height == 12);
    CHECK((sample.image == crop(photo, 0, 0, 32, 32) || sample.image == crop(flip_horizontally(photo), 0, 0, 32, 32)));
  }
}

TEST_CASE("an example's mask follows its crop, flips and turns, and a crop that misses it is real") {
  const test::TemporaryFolder folder;
  const GreyImage mask = test::rectangle_mask(48, 32, 2, 3, 20, 9);
  const Example example = {test::save_png(folder / "a.png", mask), folder / "a.png", "forged/partial/diffusion"};
  const Sampler cropping({.examples = {example}, .crop = 16, .rounds = 0, .rotate = true});
  const Sampler forging({.examples = {example}, .crop = 48, .rounds = 2});
  std::set<std::string> cropped_labels, forged_labels;
  for (int index = 0; index < 30; ++index) {
    const Sample sample = cropping.draw(index);
    CHECK(sample.image == decode_image(encode_png(sample.mask)));
    CHECK((sample.label == "real") == (test::marked_count(sample.mask) == 0));
    cropped_labels.insert(sample.label);
    forged_labels.insert(forging.draw(index).label);
  }
  CHECK(cropped_labels == std::set<std::string>{"real", "forged/partial/diffusion"});
  CHECK(forged_labels == std::set<std::string>{"forged/partial", "forged/partial/diffusion"});
}

TEST_CASE("the sampler names what is wrong with its input") {
  const test::TemporaryFolder folder;
  const auto open = [](const SamplerOptions& options) { return [=] { Sampler(options).draw(0); }; };
  test::check_error(ErrorCode::invalid_argument, "neither", open({}));
  test::check_error(ErrorCode::bad_dataset, "holds no photos", open({.photos = {folder.path()}}));
  test::check_error(ErrorCode::io, "absent", open({.photos = {folder / "absent"}}));
  write_file(folder / "broken.jpg", "not an image");
  test::check_error(ErrorCode::bad_image, "broken.jpg", open({.photos = {folder.path()}}));
  test::check_error(ErrorCode::invalid_argument, "share", open({.photos = {folder.path()}, .authentic_share = 2}));
  const Example misfit = {test::save_png(folder / "a.png", Image(4, 4)),
                          test::save_png(folder / "mask.png", GreyImage(2, 2)), "forged"};
  test::check_error(ErrorCode::bad_dataset, "mask.png: is 2x2", open({.examples = {misfit}}));
}
