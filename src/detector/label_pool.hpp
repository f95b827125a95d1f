#pragma once

#include <algorithm>
#include <cmath>
#include <forgery/models/label_tree.hpp>

namespace forgery {

/// Gathers what an image's tiles say about its kind of forgery.
class LabelPool {
public:
  explicit LabelPool(const LabelTree& tree) : tree_(&tree) {}

  /// A tile counts as much as it is likely to be forged. `logits` is empty on levels that the network leaves out.
  void add(double score_logit, const LabelTree::Levels<std::vector<float>>& logits) {
    const double forged = 1 / (1 + std::exp(-std::clamp(score_logit, -50.0, 50.0)));
    total_forged_ += forged;
    most_forged_ = std::max(most_forged_, forged);
    ++tiles_;
    for (int level = 0; level < LabelTree::depth; ++level) {
      const std::vector<float>& own = logits[level];
      if (own.empty()) continue;
      // The score alone decides between real and forged, so these are shares among the forged classes.
      const double top = *std::max_element(own.begin() + 1, own.end());
      double total = 0;
      for (std::size_t i = 1; i < own.size(); ++i) total += std::exp(own[i] - top);
      weights_[level].resize(own.size());
      for (std::size_t i = 1; i < own.size(); ++i) weights_[level][i] += forged * std::exp(own[i] - top) / total;
    }
  }

  /// A tile inside a pasted region looks wholly generated. So "forged/full" keeps its weight only as far as all tiles
  /// are forged, and the rest goes to "forged/partial".
  std::vector<Label> labels(float score) const {
    LabelTree::Levels<std::vector<double>> weights = tree_->completed(weights_);
    if (tree_->holds("forged/full") && tree_->holds("forged/partial")) {
      const auto weight_of = [&](std::string_view name) -> double& {
        return weights[1][tree_->class_of(name, 1).value_or(0)];
      };
      const double moved = weight_of("forged/full") * (1 - total_forged_ / tiles_ / most_forged_);
      weight_of("forged/full") -= moved;
      weight_of("forged/partial") += moved;
    }
    return tree_->likeliest_path(score, weights);
  }

private:
  const LabelTree* tree_;
  LabelTree::Levels<std::vector<double>> weights_;
  double total_forged_ = 0, most_forged_ = 0;
  int tiles_ = 0;
};

}  // namespace forgery
