#include "train/training_data.hpp"

namespace forgery {
namespace {

SamplerOptions sampling(const TrainOptions& options, std::vector<Example> examples, std::vector<std::filesystem::path> photos) {
  return {.examples = std::move(examples), .photos = std::move(photos), .crop = options.recipe.crop,
          .rounds = options.recipe.rounds, .rotate = options.recipe.rotate, .authentic_share = options.recipe.authentic_share, .seed = options.seed,
          .generated = options.generated, .generated_share = options.recipe.generated_share};
}

/// Makes the validation sampler, and returns the examples that are left for training.
std::vector<Example> hold_out(const TrainOptions& options, std::optional<Sampler>& validation) {
  std::vector<Example> training = options.examples, held = options.validation_examples;
  const double share = options.recipe.validation_share;
  require(share >= 0 && share < 1, "the validation share must be below 1");
  require(options.validation_generated.empty() || !options.validation_photos.empty(),
          "generated images for validation need photos for validation too");
  if (held.empty() && options.validation_photos.empty()) {
    Random random(options.seed);
    for (auto count = std::lround(share * static_cast<double>(training.size())); count > 0 && training.size() > 1; --count) {
      std::swap(training[random.bits() % training.size()], training.back());
      held.push_back(std::move(training.back()));
      training.pop_back();
    }
  }
  if (!held.empty() || !options.validation_photos.empty()) {
    SamplerOptions fixed = sampling(options, std::move(held), options.validation_photos);
    fixed.seed = 0;
    if (!options.validation_generated.empty()) fixed.generated = options.validation_generated;
    if (fixed.photos.empty()) {  // real forgeries are judged as they are
      fixed.rounds = 0;
      fixed.generated.clear();
    }
    validation.emplace(std::move(fixed));
  }
  return training;
}

}  // namespace

TrainingData::TrainingData(const TrainOptions& options)
    : training(sampling(options, hold_out(options, validation), options.photos)) {
  description = std::to_string(options.recipe.crop) + "-pixel crops of " + std::to_string(training.size()) + " images (" +
                std::to_string(options.examples.size()) + " labelled)";
  if (!options.generated.empty()) description += " and " + std::to_string(training.generated_count()) + " generated ones";
}

}  // namespace forgery
