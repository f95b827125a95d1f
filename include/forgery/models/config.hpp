#pragma once

#include <array>
#include <forgery/models/label_tree.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace forgery {

struct EdgeConfig {
  static constexpr std::string_view architecture = "edge";

  std::array<int, 4> depths{};  ///< ConvNeXt V2 blocks in each stage.
  std::array<int, 4> widths{};
  int decoder_width = 0;
  int edge_width = 0;
  int noise_width = 0;     ///< Of the NoiseBranch. The paper's network has none.
  int spectrum_width = 0;  ///< Of the BlockSpectrumBranch, likewise.

  // The weights of the losses beside the mask's Dice loss. Zeros give the rows of the paper's ablation tables.
  double pixel_loss = 0.1;  ///< Gamma, for the mask's cross-entropy.
  double score_loss = 1;
  double edge_loss = 1;

  /// A bound on the memory that inference holds for each pixel of its input, in f32.
  double working_bytes_per_pixel() const {
    return 100 + 4 * noise_width + 2 * (2 * widths[0] + decoder_width + edge_width);
  }

  bool operator==(const EdgeConfig&) const = default;
};

struct HpuConfig {
  static constexpr std::string_view architecture = "hpunet";

  int width = 0;   ///< Of the finest branch; each coarser one doubles it.
  int blocks = 0;  ///< Residual blocks per branch in each of the three interaction stages.
  int stem_stride = 1;
  std::vector<std::string> labels = paper_labels();  ///< The leaves of the LabelTree.
  double dice = 0;                                   ///< The weight of a Dice loss on the mask. The paper has none.

  // The rows of the paper's ablation tables.
  bool rgb = true;
  bool noise = true;
  bool frequency = true;
  bool dual_attention = true;
  bool threshold_cbam = true;
  bool edge_loss = true;
  bool detection_loss = true;
  bool localization_loss = true;  ///< Without it there is no edge or Dice loss either.
  int branches = 4;               ///< Only this many of the finest levels predict.

  /// As EdgeConfig's.
  double working_bytes_per_pixel() const { return 150 + (100.0 + 40 * width) / (stem_stride * stem_stride); }

  bool operator==(const HpuConfig&) const = default;
};

using NetworkConfig = std::variant<EdgeConfig, HpuConfig>;

std::vector<std::string> preset_names();

/// The config of a preset such as "edge:atto".
NetworkConfig preset(std::string_view name);

/// "edge" or "hpunet".
std::string architecture_of(const NetworkConfig& config);

/// `config` with one field changed, from text such as "noise_width=16".
NetworkConfig with_setting(const NetworkConfig& config, std::string_view setting);

std::string to_json(const NetworkConfig& config);

/// Refuses sizes beyond any real network's, so that a damaged file cannot ask for endless work.
NetworkConfig config_from_json(std::string_view architecture, std::string_view json);

}  // namespace forgery
