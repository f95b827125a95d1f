#pragma once

// Progressive self-adversarial training: attacks grow more frequent and stronger as the detector improves.

#include <cmath>
#include <forgery/ops/elementwise.hpp>

namespace forgery {

struct AdversarialSchedule {
  int stages = 4;       ///< k
  double alpha = 1.5;   ///< Spaces the adversarial steps.
  double delta = 0.01;  ///< The greatest strength, for pixels in [0, 1]. 0 turns the attacks off.

  /// Equation 1: one adversarial step follows this many ordinary ones. `epoch` counts from 1 to `epochs`.
  int interval(Index epoch, Index epochs) const {
    const Index stage = (epoch * stages + epochs - 1) / epochs - 1;
    const double exponent = 1 - static_cast<double>(stage + 1) / stages;
    return std::max(1, static_cast<int>(alpha * std::pow(static_cast<double>(epochs) / stages, exponent)));
  }

  /// Equation 2: each attack's strength is drawn from below this.
  double max_strength(Index epoch, Index epochs) const {
    return delta * static_cast<double>(epoch) / static_cast<double>(epochs);
  }
};

/// The fast gradient sign method: moves each value of `images` by `strength` the way that raises the loss.
template <class R>
Tensor<R> fgsm(const Tensor<R>& images, const Tensor<R>& gradient, double strength) {
  return clamp(images.detached() + sign(gradient) * strength, 0, 1);
}

}  // namespace forgery
