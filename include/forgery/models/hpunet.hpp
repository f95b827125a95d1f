#pragma once

#include <forgery/models/network.hpp>
#include <forgery/nn/context_features.hpp>
#include <forgery/nn/interaction.hpp>
#include <forgery/nn/losses.hpp>
#include <forgery/nn/progressive.hpp>

namespace forgery {

/// Context features, three stages of interaction between four scales, and a decoder that tells on each scale, from
/// coarse to fine, one more level of the label tree and a finer mask.
template <class T>
class HpuNet : public Network<Real<T>> {
  using R = Real<T>;
  static constexpr int depth = LabelTree::depth;

public:
  struct Output : Prediction<R> {
    LabelTree::Levels<Tensor<R>> masks;  ///< Each at its level's size, and absent where `classes` is.
  };

  explicit HpuNet(const HpuConfig& config)
      : config_(config),
        tree_(config.labels),
        context_(config.width, config.stem_stride,
                 {config.rgb, config.noise, config.frequency, config.dual_attention}) {
    require(config.branches >= 1 && config.branches <= depth, "HpuNet: branches must be from 1 to ", depth);
    const std::vector<int> widths{8 * config.width, 4 * config.width, 2 * config.width, config.width};
    this->add_child("context", context_);
    for (int i = depth - 1; i > 0; --i) {
      this->append_child("halvings", halvings_, ConvConfig{widths[i], widths[i - 1], 3, 2},
                         ConvNormOptions{.numbered = true});
    }
    for (int i = 0; i < 3; ++i) this->append_child("stages", stages_, widths, config.blocks);
    for (int i = 0; i < depth; ++i) {
      ProgressiveConfig level{widths[i], i > 0 ? widths[i - 1] : 0};
      if (i >= first_level()) level.classes = static_cast<int>(tree_.classes(i).size());
      if (i > first_level()) level.parents = tree_.parents(i);
      level.threshold_cbam = config.threshold_cbam;
      this->append_child("levels", levels_, level);
    }
  }

  Output forward(const Tensor<R>& images) const {
    this->check_images("HpuNet", images);
    std::vector<Tensor<T>> maps{context_.forward(images)};
    for (const ConvNorm<T>& halve : halvings_) maps.insert(maps.begin(), halve.forward(maps.front()));
    for (const Interaction<T>& stage : stages_) maps = stage.forward(std::move(maps));

    Output out;
    typename ProgressiveLevel<T>::Output level;
    for (int i = 0; i < depth; ++i) {
      level = levels_[i].forward(std::exchange(maps[i], {}), level);
      out.classes[i] = level.classes;
      out.masks[i] = level.mask;
      if (i == first_level()) out.features = level.pooled;
    }
    const Tensor<R> first = out.classes[first_level()];  // class 0 is "real", and all others are forged
    out.score = log_sum_exp(slice(first, -1, 1, channels_of(first) - 1)) - slice(first, -1, 0, 1);
    out.mask = config_.stem_stride == 1 ? level.mask : resize_like(level.mask, images);
    return out;
  }

  Prediction<R> predict(const Tensor<R>& images) const override { return forward(images); }

  std::pair<Prediction<R>, Tensor<R>> assess(const Tensor<R>& images, const Targets<R>& targets) const override {
    const Output output = forward(images);
    return {output, loss(output, targets)};
  }

  /// The paper's equation 8, and Dice if the config asks for it.
  Tensor<R> loss(const Output& output, const Targets<R>& targets) const {
    require(std::ssize(targets.labels) == output.mask.shape()[0], "HpuNet: each image needs a label");
    Tensor<R> total = full<R>(output.mask.device(), {}, 0);
    for (int i = first_level(); i < depth; ++i) {
      if (config_.detection_loss) {
        total = total + cross_entropy(output.classes[i], one_hot(targets.labels, i, total.device()));
      }
      if (!config_.localization_loss) continue;
      const auto shrunk = [&](const Tensor<R>& map) {
        return map ? average_pool(map, map.shape()[1] / output.masks[i].shape()[1]) : map;
      };
      total = total + binary_cross_entropy(output.masks[i], shrunk(targets.mask), shrunk(targets.weight));
    }
    if (!config_.localization_loss) return total;
    if (config_.edge_loss) total = total + sobel_loss(output.mask, targets.mask, targets.weight);
    if (config_.dice > 0) total = total + dice_loss(output.mask, targets.mask, targets.weight) * config_.dice;
    return total;
  }

  const LabelTree* label_tree() const override { return &tree_; }
  void feed_back(double accuracy, double pixel_f1) override { context_.feed_back(accuracy, pixel_f1); }

private:
  /// The coarsest level that predicts.
  int first_level() const { return depth - config_.branches; }

  Tensor<R> one_hot(const std::vector<std::string>& labels, int level, const Device& device) const {
    const Shape shape{std::ssize(labels), 1, 1, std::ssize(tree_.classes(level))};
    std::vector<R> values(shape.count());
    for (Index image = 0; image < shape[0]; ++image) {
      if (const auto known = tree_.class_of(labels[image], level)) values[image * shape[3] + *known] = 1;
    }
    return {device, shape, values};
  }

  HpuConfig config_;
  LabelTree tree_;
  ContextFeatures<T> context_;
  std::deque<ConvNorm<T>> halvings_;
  std::deque<Interaction<T>> stages_;
  std::deque<ProgressiveLevel<T>> levels_;
};

}  // namespace forgery
