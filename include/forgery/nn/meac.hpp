#pragma once

#include <forgery/nn/convnext.hpp>
#include <forgery/ops/filters.hpp>

namespace forgery {

/// The Laplacian magnitude of an RGB image in [0, 1], at strides 4 to 32.
/// The logarithm keeps sensor noise visible beside strong edges.
template <class T>
Scales<Tensor<T>> edge_guides(const Tensor<Real<T>>& image) {
  Scales<Tensor<T>> guides{average_pool(fixed_filter<T>(image, laplacian(255), Response::log_magnitude), 4)};
  for (int i = 1; i < 4; ++i) guides[i] = average_pool(guides[i - 1], 2);
  return guides;
}

/// One scale of multi-scale edge artifact capturing: the image's edge map gates a shallow stack.
template <class T>
class Meac : public Module<T> {
public:
  struct Output {
    Tensor<T> features;
    Tensor<T> logits;  ///< Of a forged region's border.
  };

  Meac(int inputs, int width) : reduce_({inputs + 3, width}), gate_({3, width, 3}), side_({width, 1}) {
    this->add_child("reduce", reduce_);
    this->add_child("gate", gate_);
    for (int i = 0; i < 2; ++i) this->append_child("refine", refine_, ConvConfig{width, width, 3});
    this->add_child("side", side_);
  }

  Output forward(const Tensor<T>& features, const Tensor<T>& guide) const {
    const Tensor<T> gated = gate(reduce_.forward(Sources<T>{features, guide}), gate_.forward(guide));
    const Tensor<T> refined = gated + refine_[1].forward(refine_[0].forward(gated));
    return {refined, side_.forward(refined)};
  }

private:
  ConvNorm<T> reduce_;
  Conv2d<T> gate_;
  std::deque<ConvNorm<T>> refine_;
  Conv2d<T> side_;
};

}  // namespace forgery
