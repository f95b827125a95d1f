#pragma once

// The UperNet decoder (Xiao et al. 2018). Parameters carry the names of transformers' UperNetHead.

#include <forgery/nn/norms.hpp>

namespace forgery {

/// Pools a map over grids of several sizes, to give every pixel its context.
template <class T>
class PyramidPooling : public Module<T> {
public:
  static constexpr std::array<int, 4> grids{1, 2, 3, 6};

  PyramidPooling(int inputs, int width) {
    for (std::size_t i = 0; i < grids.size(); ++i) {
      this->add_child(std::to_string(i) + ".1", convs_.emplace_back(ConvConfig{inputs, width}));
    }
  }

  /// `x`, followed by one map of its size for each grid.
  Sources<T> forward(const Sources<T>& x) const {
    Sources<T> out = x;
    for (std::size_t i = 0; i < grids.size(); ++i) {
      Sources<T> pooled;
      for (const Tensor<T>& part : x) pooled.push_back(adaptive_average_pool(part, grids[i], grids[i]));
      const Tensor<T> context = convs_[i].forward(pooled);
      out.push_back(resize_like(context, x.front()));
    }
    return out;
  }

private:
  std::deque<ConvNorm<T>> convs_;
};

/// The feature pyramid network: carries a coarse map down through finer ones, and fuses all levels at the finest.
template <class T>
class FeaturePyramid : public Module<T> {
public:
  /// `inputs` has the channels of the finer maps, finest first.
  FeaturePyramid(const std::vector<int>& inputs, int width)
      : fusion_({.inputs = static_cast<int>(inputs.size() + 1) * width,
                 .outputs = width,
                 .size = 3,
                 .coarse = std::vector<int>(inputs.size(), width)}) {
    for (const int channels : inputs) this->append_child("lateral_convs", laterals_, ConvConfig{channels, width});
    while (smoothers_.size() < inputs.size()) this->append_child("fpn_convs", smoothers_, ConvConfig{width, width, 3});
    this->add_child("fpn_bottleneck", fusion_);
  }

  Tensor<T> forward(std::span<const Sources<T>> features, Tensor<T> top) const {
    require(features.size() == laterals_.size(), "FeaturePyramid: ", features.size(), " maps for ", laterals_.size(),
            " levels");
    Sources<T> levels(features.size() + 1, top);
    for (std::size_t i = features.size(); i-- > 0;) {
      const Tensor<T> lateral = laterals_[i].forward(features[i]);
      top = resample(top, lateral.shape()[1], lateral.shape()[2], {.addend = lateral});
      levels[i] = smoothers_[i].forward(top);
    }
    top = {};
    return fusion_.forward(levels);
  }

private:
  std::deque<ConvNorm<T>> laterals_, smoothers_;
  ConvNorm<T> fusion_;
};

template <class T>
class UperNet : public Module<T> {
public:
  struct Output {
    Tensor<T> fused;   ///< At the finest input's size.
    Tensor<T> logits;  ///< One channel of the same size.
  };

  /// `inputs` has the channels of each level, finest first.
  UperNet(const std::vector<int>& inputs, int width)
      : pooling_(coarsest(inputs), width),
        bottleneck_({inputs.back() + static_cast<int>(PyramidPooling<T>::grids.size()) * width, width, 3}),
        pyramid_({inputs.begin(), inputs.end() - 1}, width),
        classifier_({width, 1}) {
    this->add_child("psp_modules", pooling_);
    this->add_child("bottleneck", bottleneck_);
    this->add_child("", pyramid_);
    this->add_child("classifier", classifier_);
  }

  Output forward(std::span<const Sources<T>> features) const {
    require(!features.empty(), "UperNet: there is no input");
    const Tensor<T> top = bottleneck_.forward(pooling_.forward(features.back()));
    const Tensor<T> fused = pyramid_.forward(features.first(features.size() - 1), top);
    return {fused, classifier_.forward(fused)};
  }

private:
  static int coarsest(const std::vector<int>& inputs) {
    require(!inputs.empty(), "UperNet: there is no level");
    return inputs.back();
  }

  PyramidPooling<T> pooling_;
  ConvNorm<T> bottleneck_;
  FeaturePyramid<T> pyramid_;
  Conv2d<T> classifier_;
};

}  // namespace forgery
