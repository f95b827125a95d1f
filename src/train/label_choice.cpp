#include "train/label_choice.hpp"

namespace forgery {
namespace {

/// Whether `own` can learn all that the data tells apart, and is told all that it must tell apart.
bool suits(const LabelTree& own, const LabelTree& data) {
  const std::vector<std::string>& leaves = own.classes(LabelTree::depth - 1);
  return std::ranges::all_of(data.leaves(),
                             [&](const std::string& leaf) { return std::ranges::count(leaves, leaf) > 0; });
}

}  // namespace

NetworkConfig with_label_tree(NetworkConfig config, TreeChoice choice, const std::vector<std::string>& labels) {
  auto* hpunet = std::get_if<HpuConfig>(&config);
  require(hpunet != nullptr || choice == TreeChoice::automatic, "only hpunet has a label tree");
  if (hpunet == nullptr || choice == TreeChoice::model) return config;
  if (choice == TreeChoice::paper) {
    hpunet->labels = paper_labels();
  } else if (const LabelTree data(labels); choice == TreeChoice::data || !suits(LabelTree(hpunet->labels), data)) {
    hpunet->labels = data.leaves();
  }
  // Through its stored form, so that labels which a model file cannot hold are refused before any training.
  return config_from_json(HpuConfig::architecture, to_json(config));
}

void copy_shared_weights(Network<float>& to, Network<float>& from) {
  std::vector<std::string> new_heads;
  for (int level = 0; to.label_tree() != nullptr && level < LabelTree::depth; ++level) {
    if (to.label_tree()->classes(level) == from.label_tree()->classes(level)) continue;
    new_heads.push_back("levels." + std::to_string(level) + ".detect.");
  }
  const std::vector<Parameter<float>> targets = to.parameters(), sources = from.parameters();
  constexpr std::string_view mismatch = "a trained model's settings may change its losses, but not its layers";
  require(targets.size() == sources.size(), mismatch);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto is_below = [&](const std::string& head) { return targets[i].name.starts_with(head); };
    if (std::ranges::any_of(new_heads, is_below)) continue;
    require(targets[i].name == sources[i].name && targets[i].shape == sources[i].shape, mismatch, ", such as ",
            sources[i].name);
    assign(*targets[i].tensor, *sources[i].tensor);
  }
}

}  // namespace forgery
