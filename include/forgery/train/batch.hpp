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
    auto [mask, forged, pixel_weight, labels, classes] = batch.targets;  // each tensor must be an input
    if (const LabelTree* tree = network.label_tree())
      classes = class_targets<float>(*tree, labels, batch.images.device());
    std::vector inputs{batch.images, mask, forged, pixel_weight};
    inputs.insert(inputs.end(), classes.begin(), classes.end());
    return repeated_(inputs, [&](const auto& given) {
      Batch same{given[0], {given[1], given[2], given[3], batch.targets.labels}};
      std::copy(given.end() - LabelTree::depth, given.end(), same.targets.classes.begin());
      return add_gradients(network, same, weight);
    });
  }

private:
  Repeated<float> repeated_;
};

}  // namespace forgery
