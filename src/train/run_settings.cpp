#include "train/run_settings.hpp"

#include <nlohmann/json.hpp>

namespace forgery {

void check_recipe(const Recipe& recipe) {
  const auto positive = [](double value) { return value > 0 && std::isfinite(value); };
  const auto unsigned_number = [&](double value) { return value == 0 || positive(value); };
  const auto below_one = [](double value) { return value >= 0 && value < 1; };
  require(recipe.batch >= 2 && recipe.micro_batch >= 1, "batch norm needs two images or more in a batch");
  require(recipe.crop > 0 && recipe.crop % 32 == 0, "the crop must be a multiple of 32, not ", recipe.crop);
  require(recipe.epochs > 0 && recipe.plateau_epochs > 0, "epochs must be positive");
  require(recipe.steps >= 0 && recipe.epoch_steps >= 0 && recipe.validation_crops >= 0 && recipe.patience >= 0,
          "steps, validation crops and patience cannot be negative");
  require(positive(recipe.rate) && unsigned_number(recipe.final_rate) && positive(recipe.plateau_factor),
          "the rate must be a positive number");
  require(below_one(recipe.averaging), "averaging must be at least 0 and below 1");
  const AdamWOptions& optimizer = recipe.optimizer;
  require(unsigned_number(optimizer.decay) && unsigned_number(optimizer.slow_share),
          "the decay and the encoder's share of the rate must be numbers from 0");
  require(below_one(optimizer.beta1) && below_one(optimizer.beta2), "AdamW's betas must be at least 0 and below 1");
  const AdversarialSchedule& attacks = recipe.adversarial;
  require(below_one(attacks.delta), "the adversarial strength is for pixels from 0 to 1, so it must be below 1");
  require(attacks.stages > 0 && positive(attacks.alpha), "the adversarial stages and alpha must be positive");
}

std::string fixed_settings(const TrainOptions& options, const TrainingData& data, Index epoch_steps) {
  const Recipe& recipe = options.recipe;
  return nlohmann::json{{"seed", options.seed},
                        {"batch", recipe.batch},
                        {"crop", recipe.crop},
                        {"rounds", recipe.rounds},
                        {"rotate", recipe.rotate},
                        {"authentic_share", recipe.authentic_share},
                        {"generated_share", recipe.generated_share},
                        {"epoch_steps", epoch_steps},
                        {"images", data.training.size()},
                        {"generated_images", data.training.generated_count()},
                        {"image_list", data.training_digest},
                        {"validation_images", data.validation ? data.validation->size() : 0},
                        {"validation_image_list", data.validation_digest},
                        {"validation_crops", data.validation ? recipe.validation_crops : 0},
                        {"decay_vectors", recipe.optimizer.decay_vectors},
                        {"slow_prefix", recipe.optimizer.slow_prefix}}
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string changed_settings(const std::string& before, const std::string& now) {
  const nlohmann::json earlier = nlohmann::json::parse(before, nullptr, false), later = nlohmann::json::parse(now);
  if (!earlier.is_object()) return "its settings are damaged";
  std::string changes;
  for (const auto& [name, value] : earlier.items()) {
    const nlohmann::json given = later.value(name, nlohmann::json());
    if (given != value) changes += (changes.empty() ? "" : "; ") + name + " " + value.dump() + ", not " + given.dump();
  }
  return changes;
}

}  // namespace forgery
