#pragma once

#include <forgery/models/model_file.hpp>

#include "train/training_data.hpp"

namespace forgery {

/// The card of the model that a run is to deliver.
ModelCard planned_card(const TrainOptions& options, const TrainingData& data);

/// Gives `network` its first weights. Returns where they are from, in words.
std::string set_first_weights(Network<float>& network, const TrainOptions& options, const Device& device);

}  // namespace forgery
