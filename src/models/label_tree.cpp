#include <forgery/models/label_tree.hpp>

#include <algorithm>
#include <forgery/core/error.hpp>
#include <set>

namespace forgery {
namespace {

constexpr std::size_t most_leaves = 4096;

/// The first `level` + 1 parts of a path, or all of a shorter one.
std::string_view path_down_to(std::string_view path, int level) {
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (path[i] == '/' && level-- == 0) return path.substr(0, i);
  }
  return path;
}

void check_label(const std::string& label) {
  require(path_down_to(label, 0) == "forged" && !label.ends_with('/') && label.find("//") == std::string::npos,
          "the label '", label, "' is neither 'real' nor a path such as 'forged/partial/diffusion'");
  require(path_down_to(label, LabelTree::depth - 1) == label, "the label '", label, "' has more than ",
          LabelTree::depth, " levels");
}

}  // namespace

std::vector<std::string> paper_labels() {
  return {"forged/full/gan/biggan",
          "forged/full/gan/fusedream",
          "forged/full/diffusion/ddpm",
          "forged/full/diffusion/glide",
          "forged/partial/gan/styleclip",
          "forged/partial/diffusion/inpaint-anything",
          "forged/partial/diffusion/paint-by-example",
          "forged/partial/manual/copy-move"};
}

LabelTree::LabelTree(std::span<const std::string> labels) {
  std::set<std::string_view> passed{"real"};  // inner nodes, and then the leaves that are done
  for (const std::string& label : labels) {
    if (label != "real") check_label(label);
    for (int level = 0; path_down_to(label, level) != label; ++level) passed.insert(path_down_to(label, level));
  }
  std::vector<std::string_view> leaves{"real"};
  for (const std::string& label : labels) {
    if (passed.insert(label).second) leaves.push_back(label);
  }
  if (leaves.size() == 1) leaves.emplace_back("forged");
  require(leaves.size() <= most_leaves, "a label tree has at most ", most_leaves, " leaves, not ", leaves.size());

  for (const std::string_view leaf : leaves) {
    for (int level = 0, parent = 0; level < depth; ++level) {
      std::vector<std::string>& names = classes_[level];
      const auto number = static_cast<int>(std::ranges::find(names, path_down_to(leaf, level)) - names.begin());
      if (number == std::ssize(names)) {
        names.emplace_back(path_down_to(leaf, level));
        if (level > 0) parents_[level].push_back(parent);
      }
      parent = number;
    }
  }
}

bool LabelTree::holds(std::string_view label) const {
  return std::ranges::any_of(classes_, [&](const auto& names) { return std::ranges::count(names, label) > 0; });
}

std::optional<int> LabelTree::class_of(std::string_view label, int level) const {
  const std::vector<std::string>& names = classes(level);
  const auto found = std::ranges::find_if(names, [&](const std::string& name) {
    return label.starts_with(name) && (label.size() == name.size() || label[name.size()] == '/');
  });
  return found == names.end() ? std::nullopt : std::optional(static_cast<int>(found - names.begin()));
}

LabelTree::Levels<std::vector<double>> LabelTree::completed(Levels<std::vector<double>> weights) const {
  for (int level = depth - 1; level > 0; --level) {
    require(weights[level].size() == classes_[level].size(), "level ", level + 1, " has ", classes_[level].size(),
            " classes, not ", weights[level].size());
    if (!weights[level - 1].empty()) continue;
    weights[level - 1].resize(classes_[level - 1].size());
    for (std::size_t i = 0; i < weights[level].size(); ++i) weights[level - 1][parents_[level][i]] += weights[level][i];
  }
  return weights;
}

std::vector<Label> LabelTree::likeliest_path(float score, const Levels<std::vector<double>>& weights) const {
  const Levels<std::vector<double>> all = completed(weights);
  int chosen = score >= 0.5F ? 1 : 0;
  std::vector<Label> path{{classes_[0][chosen], chosen == 1 ? score : 1 - score}};
  for (int level = 1; level < depth; ++level) {
    const int parent = chosen;
    double best = 0, total = 0;
    for (int i = 0; i < std::ssize(all[level]); ++i) {
      if (parents_[level][i] != parent) continue;
      const double weight = std::max(1e-300, all[level][i]);  // siblings without any weight share alike
      total += weight;
      if (weight > best) best = weight, chosen = i;
    }
    path.push_back({classes_[level][chosen], static_cast<float>(path.back().probability * (best / total))});
  }
  return path;
}

}  // namespace forgery
