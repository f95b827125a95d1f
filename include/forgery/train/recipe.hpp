#pragma once

#include <forgery/train/adamw.hpp>
#include <forgery/train/adversarial.hpp>

namespace forgery {

enum class Schedule {
  cosine,    ///< Falls to `final_rate` at the last step.
  plateau,   ///< Falls by `plateau_factor` after `plateau_epochs` without a better validation loss.
  constant,  ///< For a first stage that another run will finish.
};

/// How to train. The defaults give a usable model soonest on a CPU.
struct Recipe {
  int epochs = 20;
  Index steps = 0;        ///< If set, the run's length instead of `epochs`.
  Index epoch_steps = 0;  ///< 0 makes an epoch one pass over the data.
  int batch = 8;          ///< On all ranks together.
  int micro_batch = 8;    ///< A larger batch is done in pieces of at most this size on each rank.
  int crop = 256;
  int rounds = 3;  ///< Algorithm 1's k.
  bool rotate = false;
  double authentic_share = 0.25;  ///< Of the samples that are synthesized from photos.
  double generated_share = 0.85;  ///< Of the forged ones among them, if there are generated images.

  double rate = 1e-3;
  double final_rate = 1e-5;
  int warmup_steps = 100;
  Schedule schedule = Schedule::cosine;
  double plateau_factor = 0.6;
  int plateau_epochs = 2;
  AdamWOptions optimizer{.decay = 0.02, .decay_vectors = false, .beta2 = 0.99, .max_gradient_norm = 5};
  double averaging = 0.998;  ///< The saved model is a moving average of the weights with this decay; 0 keeps the last.
  AdversarialSchedule adversarial{.delta = 0};

  double validation_share = 0;  ///< Of the labelled examples, held out when no validation data is given.
  int validation_crops = 256;   ///< 0 takes one of each validation image.
  int patience = 0;             ///< Stops after this many epochs without a better validation loss; 0 never does.

  /// The rate of step `step`, counted from 0, of `total`, after the plateau schedule has cut it `cuts` times.
  double rate_at(Index step, Index total, int cuts) const {
    const double warmup = std::min(1.0, static_cast<double>(step + 1) / std::max(warmup_steps, 1));
    if (schedule == Schedule::constant) return warmup * rate;
    if (schedule == Schedule::plateau) return warmup * rate * std::pow(plateau_factor, cuts);
    const double done = static_cast<double>(step) / static_cast<double>(std::max<Index>(total - 1, 1));
    return warmup * std::lerp(std::min(final_rate, rate), rate, (1 + std::cos(std::numbers::pi * done)) / 2);
  }
};

/// The settings of the paper that describes `architecture`.
inline Recipe paper_recipe(std::string_view architecture) {
  Recipe recipe{
      .warmup_steps = 0, .optimizer = {.decay = 1e-5}, .averaging = 0, .validation_share = 0.1, .validation_crops = 0};
  if (architecture == "edge") {
    recipe.batch = 32;
    recipe.crop = 512;
    recipe.rate = 1e-4;
    recipe.schedule = Schedule::plateau;
    recipe.adversarial = {};
    recipe.patience = 6;
  } else {
    recipe.epochs = 50;
    recipe.batch = recipe.micro_batch = 16;
    recipe.rounds = 0;
    recipe.rotate = true;
    recipe.rate = 2e-4;
    recipe.final_rate = 1e-8;
  }
  return recipe;
}

}  // namespace forgery
