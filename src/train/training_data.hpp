#pragma once

#include <forgery/data/sampler.hpp>
#include <forgery/train/trainer.hpp>

namespace forgery {

/// A run's samplers.
struct TrainingData {
  explicit TrainingData(const TrainOptions& options);

  std::optional<Sampler> validation;
  Sampler training;
  std::string description;  ///< For the model's card.
};

}  // namespace forgery
