#pragma once

#include <forgery/nn/norms.hpp>

namespace forgery {

template <class T>
class ResidualBlock : public Module<T> {
public:
  explicit ResidualBlock(int width)
      : first_({width, width, 3}, {.numbered = true}), second_({width, width, 3}, {.numbered = true}) {
    this->add_child("first", first_);
    this->add_child("second", second_);
  }

  Tensor<T> forward(const Tensor<T>& x) const { return second_.forward(first_.forward(x), x); }

private:
  ConvNorm<T> first_, second_;
};

/// One of HPUNet's densely connected stages: refines each branch, then adds every other one to it at its own size.
/// Branches run from coarse to fine, and each has twice the height and width of the one before.
template <class T>
class Interaction : public Module<T> {
public:
  Interaction(const std::vector<int>& widths, int blocks) : branches_(widths.size()), links_(widths.size()) {
    for (std::size_t target = 0; target < widths.size(); ++target) {
      const std::string number = std::to_string(target);
      for (int i = 0; i < blocks; ++i) this->append_child("branches." + number, branches_[target], widths[target]);
      for (std::size_t source = 0; source < widths.size(); ++source) {
        if (source == target) continue;
        // The finest branch joins each sum last, so its link applies the ReLU.
        const ConvNormOptions options{.relu = source + 1 == widths.size(), .numbered = true};
        this->add_child("links." + number + '.' + std::to_string(source),
                        links_[target].emplace_back(ConvConfig{widths[source], widths[target]}, options));
      }
    }
  }

  std::vector<Tensor<T>> forward(std::vector<Tensor<T>> maps) const {
    const std::size_t count = branches_.size();
    require(maps.size() == count && count > 0, "Interaction: ", maps.size(), " maps for ", count, " branches");
    for (std::size_t i = 0; i < count; ++i) {
      for (const ResidualBlock<T>& block : branches_[i]) maps[i] = block.forward(maps[i]);
    }
    std::vector<Tensor<T>> sums = maps;
    for (std::size_t source = 0; source < count; ++source) {
      for (std::size_t target = source + 1; target < count; ++target) {
        const Shape size = sums[target].shape();
        sums[target] = resample(link(source, target).forward(maps[source]), size[1], size[2], {.addend = sums[target]});
      }
      Tensor<T> pooled = std::exchange(maps[source], {});
      for (std::size_t target = source; target-- > 0;) {
        pooled = average_pool(pooled, 2);
        sums[target] = link(source, target).forward(pooled, sums[target]);
      }
    }
    sums.back() = relu(sums.back());
    return sums;
  }

private:
  const ConvNorm<T>& link(std::size_t source, std::size_t target) const {
    return links_[target][source < target ? source : source - 1];
  }

  std::deque<std::deque<ResidualBlock<T>>> branches_;
  std::deque<std::deque<ConvNorm<T>>> links_;
};

}  // namespace forgery
