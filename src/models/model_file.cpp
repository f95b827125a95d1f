// Everything that a model file keeps as JSON: the network's config and the rest of its card.

#include <forgery/models/model_file.hpp>

#include <forgery/core/files.hpp>
#include <forgery/models/weights.hpp>
#include <nlohmann/json.hpp>

namespace forgery {

// NOLINTBEGIN(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(EdgeConfig, depths, widths, decoder_width, edge_width, noise_width,
                                                spectrum_width, pixel_loss, score_loss, edge_loss)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(HpuConfig, width, blocks, stem_stride, labels, dice, rgb, noise,
                                                frequency, dual_attention, threshold_cbam, edge_loss, detection_loss,
                                                localization_loss, branches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Calibration, map_slope, map_offset, map_share, score_slope,
                                                score_offset, inconclusive_from, forged_from, copy_probability)
// NOLINTEND(readability-identifier-naming)

namespace {

using nlohmann::json;

constexpr std::string_view preprocessing = "upright RGB in [0, 1], padded to multiples of 32 by repeating the border";

const std::vector<std::pair<std::string, NetworkConfig>>& presets() {
  static const std::vector<std::pair<std::string, NetworkConfig>> all{
      {"edge:atto", EdgeConfig{{2, 2, 6, 2}, {40, 80, 160, 320}, 64, 16}},
      {"edge:tiny", EdgeConfig{{3, 3, 9, 3}, {96, 192, 384, 768}, 256, 32}},
      {"edge:base", EdgeConfig{{3, 3, 27, 3}, {128, 256, 512, 1024}, 512, 64}},
      {"hpunet:small", HpuConfig{16, 1, 2}},
      {"hpunet:paper", HpuConfig{16, 2, 1}},
      {"hpunet:wide", HpuConfig{32, 2, 1}},
  };
  return all;
}

void require_within(std::string_view field, double value, double low, double high) {
  require(value >= low && value <= high, field, " is ", value, ", outside ", low, " to ", high);
}

void check(const EdgeConfig& config) {
  constexpr int max_width = 4096;
  for (const int depth : config.depths) require_within("a depth", depth, 1, 64);
  for (const int width : config.widths) require_within("a width", width, 1, max_width);
  require_within("decoder_width", config.decoder_width, 1, max_width);
  require_within("edge_width", config.edge_width, 1, max_width);
  require_within("noise_width", config.noise_width, 0, max_width);
  require_within("spectrum_width", config.spectrum_width, 0, max_width);
  for (const double weight : {config.pixel_loss, config.score_loss, config.edge_loss}) {
    require_within("a loss's weight", weight, 0, 1000);
  }
}

void check(const HpuConfig& config) {
  require_within("width", config.width, 1, 512);
  require_within("blocks", config.blocks, 1, 64);
  require_within("stem_stride", config.stem_stride, 1, 2);
  require_within("dice", config.dice, 0, 1e3);
  require_within("branches", config.branches, 1, LabelTree::depth);
  require(config.rgb || config.noise, "rgb and noise cannot both be off");
  require(config.detection_loss || config.localization_loss, "detection_loss and localization_loss cannot both be off");
  const LabelTree well_formed(config.labels);
}

template <class Config>
NetworkConfig parse_config(std::string_view text) try {
  const json fields = json::parse(text), known = Config{};
  for (const auto& field : fields.items()) require(known.contains(field.key()), "no setting is called ", field.key());
  const auto config = fields.get<Config>();
  check(config);
  return config;
} catch (const json::exception& problem) {
  fail(ErrorCode::invalid_argument, "bad network config: ", problem.what());
}

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const auto& entry : presets()) names.push_back(entry.first);
  return names;
}

NetworkConfig preset(std::string_view name) {
  std::string names;
  for (const auto& [known, config] : presets()) {
    if (known == name) return config;
    names += ' ' + known;
  }
  fail(ErrorCode::invalid_argument, "no preset is called '", name, "'; there are", names);
}

std::string architecture_of(const NetworkConfig& config) {
  return std::visit([](const auto& chosen) { return std::string(chosen.architecture); }, config);
}

std::string to_json(const NetworkConfig& config) try {
  return std::visit([](const auto& chosen) { return json(chosen).dump(); }, config);
} catch (const json::exception& problem) {
  fail(ErrorCode::invalid_argument, "a label is not UTF-8 text: ", problem.what());
}

NetworkConfig config_from_json(std::string_view architecture, std::string_view text) {
  if (architecture == HpuConfig::architecture) return parse_config<HpuConfig>(text);
  require(architecture == EdgeConfig::architecture, "unknown architecture '", architecture, "'");
  return parse_config<EdgeConfig>(text);
}

NetworkConfig with_setting(const NetworkConfig& config, std::string_view setting) {
  const auto equals = setting.find('=');
  const json value = json::parse(setting.substr(equals + 1), nullptr, false);
  require(equals != std::string_view::npos && !value.is_discarded(), "expected a setting as NAME=VALUE, got '", setting,
          "'");
  json fields = json::parse(to_json(config));
  fields[std::string(setting.substr(0, equals))] = value;
  return config_from_json(architecture_of(config), fields.dump(-1, ' ', false, json::error_handler_t::replace));
}

void check(const ModelCard& card) {
  require_within("tile_size", card.tile_size, 256, 4096);
  require(card.tile_size % Network<float>::side_multiple == 0, "tile_size is not a multiple of 32");
  if (card.overview_size != 0) require_within("overview_size", card.overview_size, 64, card.tile_size);
  const Calibration& c = card.calibration;
  for (const float slope : {c.map_slope, c.score_slope}) require_within("a calibration slope", slope, 1e-3, 1e3);
  for (const float offset : {c.map_offset, c.score_offset}) require_within("a calibration offset", offset, -1e3, 1e3);
  require_within("forged_from", c.forged_from, 1e-6, 1);
  require_within("map_share", c.map_share, 0, 1);
  require_within("copy_probability", c.copy_probability, 0, 1);
  require_within("inconclusive_from", c.inconclusive_from, 0, c.forged_from);
}

ModelCard read_card(const TensorFile& file) try {
  const auto field = [&](const std::string& key) -> const std::string& {
    require(file.metadata().contains(key), "it is not a forgery model: its metadata has no ", key);
    return file.metadata().at(key);
  };
  require(field("format_version") == std::to_string(model_format_version), "it has format version ",
          field("format_version"), ", and this release reads version ", model_format_version);
  require(field("preprocessing") == preprocessing, "it needs unknown preprocessing");
  ModelCard card{config_from_json(field("architecture"), field("config")), json::parse(field("tile_size")),
                 json::parse(field("calibration")), 0, json::parse(field("provenance"))};
  if (file.metadata().contains("overview_size")) card.overview_size = json::parse(field("overview_size"));
  check(card);
  return card;
} catch (const std::exception& problem) {
  fail(ErrorCode::bad_model, file.name(), ": ", problem.what());
}

void write_card(const ModelCard& card, Metadata& metadata) {
  check(card);
  metadata["format_version"] = std::to_string(model_format_version);
  metadata["architecture"] = architecture_of(card.config);
  metadata["config"] = to_json(card.config);
  metadata["preprocessing"] = preprocessing;
  metadata["tile_size"] = std::to_string(card.tile_size);
  metadata["overview_size"] = std::to_string(card.overview_size);
  metadata["calibration"] = json(card.calibration).dump();
  metadata["provenance"] = json(card.provenance).dump(-1, ' ', false, json::error_handler_t::replace);
}

std::unique_ptr<Network<float>> load_network(const TensorFile& file, const Device& device, Precision precision) {
  auto network = make_network(read_card(file).config, resolve(precision, *device));
  load_weights(*network, file, device);
  return network;
}

void save_model(Network<float>& network, const ModelCard& card, const std::filesystem::path& path) {
  TensorFileWriter file;
  write_card(card, file.metadata);
  save_weights(network, file, true);
  write_file(path, file.bytes(), Durability::synced);
}

}  // namespace forgery
