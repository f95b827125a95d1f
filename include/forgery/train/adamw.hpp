#pragma once

#include <forgery/nn/module.hpp>
#include <forgery/ops/normalize.hpp>

namespace forgery {

struct AdamWOptions {
  double decay = 0.01;
  bool decay_vectors = true;  ///< Whether biases and norms decay too, as they do in PyTorch.
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double max_gradient_norm = 0;  ///< 0 never clips.
  /// Parameters whose names start with `slow_prefix`, such as a pretrained encoder's, learn at a share of the rate.
  std::string slow_prefix;
  double slow_share = 1;
};

/// Moves a module's weights and gradients into flat buffers, so that an update is a few long kernels.
template <class R>
class AdamW {
public:
  explicit AdamW(BasicModule<R>& module, const AdamWOptions& options = {}) : options_(options) {
    std::vector<Parameter<R>> parameters = module.parameters();
    std::erase_if(parameters, [](const Parameter<R>& parameter) { return !parameter.trainable(); });
    require(!parameters.empty(), "AdamW: the module has nothing to train");
    Index total = 0;
    for (const Parameter<R>& parameter : parameters) total += aligned(parameter.shape.count());
    const Device device = parameters.front().tensor->device();
    for (Tensor<R>* buffer : {&values_, &gradients_, &mean, &variance}) *buffer = full<R>(device, {total}, 0);

    Index offset = 0;
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      groups_[index].first = offset;
      for (const Parameter<R>& parameter : parameters) {
        if (group_of(parameter) != index) continue;
        const Tensor<R> place = values_.view(parameter.shape, offset);
        assign(place, *parameter.tensor);
        *parameter.tensor = place;
        *parameter.tensor->track().gradient_slot() = {gradients_.view(parameter.shape, offset), true};
        offset += aligned(parameter.shape.count());
      }
      groups_[index].end = offset;
    }
  }

  /// Applies the gradients summed since the last step, clears them, and returns their norm before any clipping.
  Tensor<R> step(double rate) {
    const Tape::Pause pause;
    ++steps;
    Tensor<R> norm = sqrt(sum(square_sums(gradients_.view({1, 1, gradients_.size() / alignment, alignment}))));
    Tensor<R> scale = full<R>(norm.device(), {}, 1);
    if (options_.max_gradient_norm > 0) scale = clamp(scale * options_.max_gradient_norm / (norm + 1e-6), 0, 1);
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const auto [first, end] = groups_[index];
      if (first == end) continue;
      launch(norm.device(),
             kernel::AdamW<R>{end - first, values_.data() + first, gradients_.data() + first, scale.data(),
                              mean.data() + first, variance.data() + first,
                              static_cast<R>(rate * ((index & slow) != 0 ? options_.slow_share : 1)),
                              static_cast<R>((index & undecayed) != 0 ? 0 : options_.decay),
                              static_cast<R>(options_.beta1), static_cast<R>(options_.beta2),
                              static_cast<R>(options_.epsilon), static_cast<R>(1 - std::pow(options_.beta1, steps)),
                              static_cast<R>(1 - std::pow(options_.beta2, steps))});
    }
    fill(gradients_, 0);
    return norm;
  }

  /// All gradients as one tensor.
  const Tensor<R>& gradients() const { return gradients_; }

  // What a checkpoint keeps.
  Tensor<R> mean, variance;
  Index steps = 0;

private:
  static constexpr Index alignment = 16;
  static constexpr std::size_t undecayed = 1, slow = 2;  // the bits of a group's index

  struct Group {
    Index first, end;
  };

  static Index aligned(Index count) { return (count + alignment - 1) / alignment * alignment; }

  std::size_t group_of(const Parameter<R>& parameter) const {
    const bool is_slow = !options_.slow_prefix.empty() && parameter.name.starts_with(options_.slow_prefix);
    return (parameter.is_matrix() || options_.decay_vectors ? 0 : undecayed) | (is_slow ? slow : 0);
  }

  AdamWOptions options_;
  Tensor<R> values_, gradients_;
  std::array<Group, 4> groups_{};
};

}  // namespace forgery
