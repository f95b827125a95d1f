#pragma once

#include <forgery/data/sampler.hpp>
#include <forgery/train/trainer.hpp>

namespace forgery {

/// A run's samplers.
struct TrainingData {
  /// Takes the lists of examples out of `options`, so that they are held only once.
  static TrainingData take_from(TrainOptions& options);

  Sampler training;
  std::optional<Sampler> validation;
  std::string description;  ///< For the model's card.
  /// Digests of the files' names and labels. They stay the same when a dataset is moved.
  std::string training_digest, validation_digest;
};

}  // namespace forgery
