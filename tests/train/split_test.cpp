#include <forgery/train/split.hpp>
#include <set>

#include "support/checks.hpp"

using namespace forgery;

TEST_CASE("a forgery has the key of its original, and of no other photo") {
  const std::vector<std::pair<std::string, std::string>> pairs{
      {"Sp/Sp_D_CND_A_pla0005_pla0023_0281.jpg", "Au/Au_pla_0005.jpg"},
      {"Tp/Tp_D_CRN_M_N_ani10118_sec00098_11619.tif", "Au/Au_ani_10118.jpg"},
      {"image/4t.tif", "image/4.tif"},
      {"fake/glide_inpainting_val2017_95843_up.png", "real/teddy bear_95843.png"},
      {"forged/IMG_0012.png", "authentic/img_0012.jpg"},
      {"beach-fake.png", "beach_orig.png"}};
  std::set<std::string> keys;
  for (const auto& [forgery, original] : pairs) {
    CHECK(original_photo_key(forgery) == original_photo_key(original));
    keys.insert(original_photo_key(forgery));
  }
  CHECK(keys.size() == pairs.size());
}

TEST_CASE("the validation split keeps a forgery with its original, and loses nothing") {
  std::vector<Example> all;
  for (int i = 0; i < 50; ++i) {
    all.push_back({.image = std::to_string(i) + ".tif", .label = "real"});
    all.push_back({.image = std::to_string(i) + "t.tif", .label = "forged"});
  }
  for (const auto& [share, count] : {std::pair{0.0, 0}, {0.001, 2}, {0.1, 10}, {0.999, 98}}) {
    std::vector<Example> training = all;
    const std::vector<Example> held = hold_out(training, share, 7);
    CHECK(std::ssize(held) == count);
    CHECK(std::ssize(training) == 100 - count);
    for (const Example& example : held) {
      const auto key = [](const Example& other) { return original_photo_key(other.image); };
      CHECK(std::ranges::count(training, key(example), key) == 0);
    }
  }
}
