#pragma once

#include <forgery/data/sample.hpp>
#include <forgery/models/network.hpp>
#include <forgery/ops/repeated.hpp>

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

/// add_gradients() for one network under an AdamW, replayed where the device can. Like shapes need like weights.
class RepeatedGradients {
public:
  Tensor<float> add(const Network<float>& network, const Batch& batch, double weight = 1) {
    if (batch.images.tracked()) return add_gradients(network, batch, weight);
    const auto& [mask, forged, pixel_weight, labels] = batch.targets;  // each tensor must be an input
    return repeated_({batch.images, mask, forged, pixel_weight}, [&](const auto& inputs) {
      return add_gradients(network, {inputs[0], {inputs[1], inputs[2], inputs[3], batch.targets.labels}}, weight);
    });
  }

private:
  Repeated<float> repeated_;
};

}  // namespace forgery
