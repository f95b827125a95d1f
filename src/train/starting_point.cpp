#include "train/starting_point.hpp"

#include <forgery/core/sha256.hpp>
#include <forgery/models/weights.hpp>

#include "train/label_choice.hpp"

namespace forgery {
namespace {

ModelCard given_card(const TrainOptions& options) {
  ModelCard card = is_preset(options.model) ? ModelCard{preset(options.model)} : read_card(open_model(options.model));
  for (const std::string& setting : options.settings) card.config = with_setting(card.config, setting);
  return card;
}

std::string identity_of(const TensorFile& file) {
  return std::filesystem::path(file.name()).filename().string() + " (SHA-256 " + sha256_hex(file.bytes()) + ")";
}

}  // namespace

ModelCard planned_card(const TrainOptions& options, const TrainingData& data) {
  require(is_preset(options.model) || (options.encoder.empty() && options.weights.empty()),
          "only a preset takes an encoder or weights");
  require(options.encoder.empty() || options.weights.empty(), "give an encoder or a whole network's weights, not both");
  ModelCard card = given_card(options);
  const auto sets_labels = [](const std::string& setting) { return setting.starts_with("labels="); };
  const bool tree_is_set =
      options.label_tree == TreeChoice::automatic && std::ranges::any_of(options.settings, sets_labels);
  card.config =
      with_label_tree(card.config, tree_is_set ? TreeChoice::model : options.label_tree, data.training.labels());
  if (std::holds_alternative<HpuConfig>(card.config)) {
    require(options.encoder.empty(), "only the edge-guided network has a ConvNeXt encoder");
    // HPUNet pools over the whole of its input, so its tiles stay near the size of the crops that it learned from.
    card.tile_size = std::clamp(2 * options.recipe.crop, 384, 768);
  }
  // The thresholds were fitted to the old weights, but the search for copies does not depend on them.
  card.calibration = {.copy_probability = card.calibration.copy_probability};
  card.provenance.erase("calibration");
  return card;
}

std::string set_first_weights(Network<float>& network, const TrainOptions& options, const Device& device) {
  network.initialize(device, options.seed);
  if (!is_preset(options.model)) {
    const TensorFile file = open_model(options.model);
    copy_shared_weights(network, *load_network(file, device, options.precision));
    return identity_of(file);
  }
  if (!options.weights.empty()) {
    const TensorFile file(options.weights);
    const auto given = make_network(given_card(options).config, Precision::f32);
    load_state_dict(*given, file, device);
    copy_shared_weights(network, *given);
    return identity_of(file);
  }
  if (options.encoder.empty()) return "random weights";
  const TensorFile file(options.encoder);
  import_convnext(network, file, "encoder.");
  return "the encoder in " + identity_of(file);
}

}  // namespace forgery
