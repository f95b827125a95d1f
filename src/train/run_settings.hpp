#pragma once

#include "train/training_data.hpp"

namespace forgery {

/// Refuses values that cannot be trained with.
void check_recipe(const Recipe& recipe);

/// As JSON, the settings that cannot change within a run: they decide which samples a step gets, what its validation
/// losses are compared on, and where the optimizer keeps each moment.
std::string fixed_settings(const TrainOptions& options, const TrainingData& data, Index epoch_steps);

/// Says how `now` differs from `before`, both from fixed_settings(). Empty when they agree.
std::string changed_settings(const std::string& before, const std::string& now);

}  // namespace forgery
