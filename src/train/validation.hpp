#pragma once

#include <forgery/data/sampler.hpp>
#include <forgery/models/network.hpp>
#include <forgery/train/trainer.hpp>

namespace forgery {

/// Measures a frozen network on a sampler's first crops, which are the same every time. The ranks take turns with
/// the batches, and all get the result.
Validation validate(const Network<float>& network, const Device& device, const Sampler& sampler, const Recipe& recipe,
                    int loader_threads, Ranks& ranks);

}  // namespace forgery
