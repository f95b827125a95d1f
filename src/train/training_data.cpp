#include "train/training_data.hpp"

#include <forgery/core/sha256.hpp>
#include <forgery/train/split.hpp>

namespace forgery {
namespace {

SamplerOptions sampling(const TrainOptions& options, std::vector<Example> examples,
                        std::vector<std::filesystem::path> photos) {
  return {.examples = std::move(examples),
          .photos = std::move(photos),
          .crop = options.recipe.crop,
          .rounds = options.recipe.rounds,
          .rotate = options.recipe.rotate,
          .authentic_share = options.recipe.authentic_share,
          .seed = options.seed,
          .generated = options.generated,
          .generated_share = options.recipe.generated_share};
}

std::string digest_of(const SamplerOptions& sampled) {
  std::string digest;
  for (const Example& example : sampled.examples) {
    digest += example.image.filename().string() + '/' + example.mask.filename().string() + '/';
    digest = sha256_hex(digest.append(example.label).append(std::to_string(static_cast<int>(example.mask_style))));
  }
  for (const GeneratedSource& source : sampled.generated) digest = sha256_hex(digest.append(source.label));
  return digest.substr(0, 12);
}

}  // namespace

TrainingData TrainingData::take_from(TrainOptions& options) {
  require(options.validation_generated.empty() || !options.validation_photos.empty(),
          "generated images for validation need photos for validation too");
  std::vector<Example> held = std::move(options.validation_examples);
  if (held.empty() && options.validation_photos.empty()) {
    held = hold_out(options.examples, options.recipe.validation_share, options.seed);
  }
  const std::size_t labelled = options.examples.size();
  SamplerOptions drawn = sampling(options, std::move(options.examples), options.photos);
  const std::string digest = digest_of(drawn);
  TrainingData data{.training = Sampler(std::move(drawn)), .training_digest = digest};
  data.description = std::to_string(options.recipe.crop) + "-pixel crops of " + std::to_string(data.training.size()) +
                     " images (" + std::to_string(labelled) + " labelled)";
  if (!options.generated.empty()) {
    data.description += " and " + std::to_string(data.training.generated_count()) + " generated ones";
  }
  if (held.empty() && options.validation_photos.empty()) return data;

  SamplerOptions fixed = sampling(options, std::move(held), options.validation_photos);
  fixed.seed = 0;
  if (!options.validation_generated.empty()) fixed.generated = options.validation_generated;
  if (fixed.photos.empty()) {  // real forgeries are judged as they are
    fixed.rounds = 0;
    fixed.generated.clear();
  }
  data.validation_digest = digest_of(fixed);
  data.validation.emplace(std::move(fixed));
  return data;
}

}  // namespace forgery
