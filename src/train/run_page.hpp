#pragma once

#include <forgery/data/sampler.hpp>
#include <forgery/models/network.hpp>
#include <forgery/train/trainer.hpp>

namespace forgery {

/// A self-contained page with the epochs' curves, and what a frozen network makes of a sampler's first crops.
std::string run_page(const std::string& title, const std::vector<TrainProgress>& epochs, const Network<float>& network,
                     const Device& device, const Sampler& sampler);

}  // namespace forgery
