#include <forgery/data/sampler.hpp>
#include <forgery/data/shuffle.hpp>
#include <set>

#include "pixels.hpp"

namespace forgery {
namespace {

/// Applies `change` to the image, and to the mask if there is one.
template <class Change>
void change_both(Sample& sample, Change change) {
  sample.image = change(sample.image);
  if (!sample.mask.empty()) sample.mask = change(sample.mask);
}

Sample whole_example(const Example& example) {
  synthesis::Photo photo = synthesis::load_photo(example);
  GreyImage mask;
  if (photo.read_mask && example.forged()) {
    mask = photo.read_mask();
  } else if (example.mask_known()) {
    mask = GreyImage(photo.image.width(), photo.image.height(), example.forged() ? 255 : 0);
  }
  return {std::move(photo.image), std::move(mask), example.label};
}

/// At most `side` pixels each way. It starts on the 8x8 grid, so that a JPEG's blocks stay where the network looks.
synthesis::Box draw_example_window(const Image& image, int side, Random& random) {
  const int width = std::min(side, image.width()), height = std::min(side, image.height());
  return {8 * random.integer(0, (image.width() - width) / 8), 8 * random.integer(0, (image.height() - height) / 8),
          width, height};
}

}  // namespace

Sampler::Sampler(SamplerOptions options)
    : options_(std::move(options)), pool_(options_.photos, options_.generated, options_.generated_share) {
  require(size() > 0, "there are neither examples nor photos to draw samples from");
  require(options_.crop >= 0 && options_.crop <= 16'384, "the crop's size must be from 0 to 16384, not ",
          options_.crop);
  require(options_.rounds >= 0, "the number of rounds cannot be ", options_.rounds);
  require(options_.authentic_share >= 0 && options_.authentic_share <= 1,
          "the authentic share must be from 0 to 1, not ", options_.authentic_share);
  for (std::size_t i = 0; i < options_.examples.size(); ++i) {
    if (synthesis::has_forged_region(options_.examples[i])) donors_.push_back(i);
  }
}

std::vector<std::string> Sampler::labels() const {
  const std::vector<std::string> synthesized = pool_.labels();
  std::set<std::string> labels(synthesized.begin(), synthesized.end());
  for (const Example& example : options_.examples) labels.insert(example.label);
  return {labels.begin(), labels.end()};
}

Sample Sampler::draw(std::uint64_t index) const {
  Random random(options_.seed, index);
  const std::uint64_t entry = shuffled_index(index, size(), options_.seed + 1);
  if (entry < options_.examples.size()) return draw_example(options_.examples[entry], random);
  const bool authentic = random.chance(options_.authentic_share);
  const int rounds = authentic ? 0 : synthesis::draw_round_count(std::max(options_.rounds, 1), random);
  return pool_.draw({options_.crop, rounds, options_.processing}, options_.seed, index, random);
}

Sample Sampler::draw_example(const Example& example, Random& random) const {
  Sample sample = whole_example(example);
  const int side = options_.crop;
  if (side > 0) {
    const synthesis::Box window = draw_example_window(sample.image, side, random);
    change_both(sample, [&](const auto& picture) { return synthesis::crop(picture, window); });
  }
  if (random.chance(0.5)) change_both(sample, [](const auto& picture) { return flip_horizontally(picture); });
  if (options_.rotate) {
    const int turns = random.integer(0, 3);
    change_both(sample, [&](const auto& picture) { return rotate_quarter_turns(picture, turns); });
  }
  if (!sample.mask.empty() && !synthesis::any_marked(sample.mask)) sample.label = "real";

  // Half are left as they are, so that the dataset's own forgeries are also seen alone.
  if (options_.rounds > 0 && synthesis::has_forged_region(example) && random.chance(0.5)) {
    const synthesis::Photo host{.image = sample.image};
    const auto draw_donor = [&](Random& random) {
      return synthesis::load_photo(options_.examples[donors_[random.bits() % donors_.size()]]);
    };
    const int rounds = synthesis::draw_round_count(options_.rounds, random);
    synthesis::tamper(sample, host, {host.image, {}}, synthesis::box_of(host.image), draw_donor,
                      synthesis::History::none, rounds, random);
  }

  sample.valid_width = sample.image.width();
  sample.valid_height = sample.image.height();
  if (side > 0) change_both(sample, [&](const auto& picture) { return crop(picture, 0, 0, side, side); });
  return sample;
}

}  // namespace forgery
