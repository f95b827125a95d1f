#pragma once

#include <array>
#include <forgery/detection.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace forgery {

/// The leaves of HPUNet's own tree, which has 2, 3, 6 and 9 classes on its levels.
std::vector<std::string> paper_labels();

/// Classes on four levels, each named by its path: "forged", "forged/partial", "forged/partial/diffusion" and so on.
/// Class 0 of every level is "real". A leaf above the last level repeats downward.
class LabelTree {
public:
  static constexpr int depth = 4;
  template <class Value>
  using Levels = std::array<Value, depth>;

  /// The smallest tree that holds `labels`. Classes are numbered in the order in which their leaves first appear.
  explicit LabelTree(std::span<const std::string> labels);

  const std::vector<std::string>& classes(int level) const { return classes_.at(level); }
  /// For each class of a level after the first, its parent's number.
  const std::vector<int>& parents(int level) const { return parents_.at(level); }
  /// The last level's classes without "real". They make the same tree again.
  std::vector<std::string> leaves() const { return {classes_.back().begin() + 1, classes_.back().end()}; }

  /// Whether `label` is a class on some level.
  bool holds(std::string_view label) const;

  /// A label's class on a level. It has none below where it stops at an inner node, or leaves the tree.
  std::optional<int> class_of(std::string_view label, int level) const;

  /// Takes a number for each class, and fills each empty level with the sums of its classes' children.
  Levels<std::vector<double>> completed(Levels<std::vector<double>> weights) const;

  /// One path through the tree: "forged" from a score of 0.5, and from there on the likeliest child. Each label's
  /// probability is its parent's times its share among its siblings in `weights`, once completed().
  std::vector<Label> likeliest_path(float score, const Levels<std::vector<double>>& weights) const;

private:
  Levels<std::vector<std::string>> classes_;
  Levels<std::vector<int>> parents_;
};

}  // namespace forgery
