#pragma once

#include <forgery/data/sample.hpp>
#include <forgery/models/network.hpp>

namespace forgery {

struct Batch {
  Tensor<float> images;
  Targets<float> targets;
};

/// Stacks samples of one size on a device.
Batch make_batch(const Device& device, std::span<const Sample> samples);

/// Adds the gradient of `weight` times the batch's loss to the network's parameters, and returns the loss.
inline Tensor<float> add_gradients(const Network<float>& network, const Batch& batch, double weight = 1) {
  Tape tape;
  const Tensor<float> loss = network.assess(batch.images, batch.targets).second;
  tape.backward(loss, weight);
  return loss.detached();
}

}  // namespace forgery
