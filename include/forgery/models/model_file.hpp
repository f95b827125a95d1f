#pragma once

#include <forgery/models/network.hpp>
#include <forgery/models/safetensors.hpp>

namespace forgery {

inline constexpr int model_format_version = 1;

/// Turns a network's logits into probabilities, and its score into a verdict.
struct Calibration {
  float map_slope = 1;
  float map_offset = 0;
  float map_share = 0;  ///< How much of a tile's logit comes from the peak of its map, and not from its score's head.
  float score_slope = 1;
  float score_offset = 0;
  float inconclusive_from = 0.5F;
  float forged_from = 0.9F;
  float copy_probability = 0;  ///< The score of an image in which an area stands twice; 0 skips the search for those.
};

/// All that a model file says besides its weights.
struct ModelCard {
  NetworkConfig config;
  int tile_size = 768;  ///< Larger images are examined in overlapping tiles of at most this side.
  Calibration calibration;
  /// An image of more than twice this side is also examined whole, shrunk to fit it; 0 never does. A network sees only
  /// the rim of a region that is much larger than its training crops.
  int overview_size = 0;
  Metadata provenance;  ///< How the model came to be, in words.
};

/// Throws ErrorCode::invalid_argument for a value outside its range.
void check(const ModelCard& card);

ModelCard read_card(const TensorFile& file);
void write_card(const ModelCard& card, Metadata& metadata);

/// The models that are compiled into this build.
std::vector<std::string> bundled_model_names();

/// A bundled model by its name, or else the file at that path.
TensorFile open_model(const std::string& name);

/// The file's network with its weights, in training mode.
std::unique_ptr<Network<float>> load_network(const TensorFile& file, const Device& device, Precision precision);

/// Stores weight matrices in 16 bits, and replaces `path` in one step.
void save_model(Network<float>& network, const ModelCard& card, const std::filesystem::path& path);

}  // namespace forgery
