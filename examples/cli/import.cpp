// forgery import: a PyTorch network's state_dict to a model file.

#include <forgery/backend/devices.hpp>
#include <forgery/core/sha256.hpp>
#include <forgery/models/model_file.hpp>
#include <forgery/models/weights.hpp>

#include "command.hpp"

namespace forgery::cli {
namespace {

struct ImportSettings {
  std::string weights, preset, out;
  std::vector<std::string> changes;
};

int run_import(const ImportSettings& settings) {
  require(!std::filesystem::exists(settings.out), settings.out, " already exists");
  ModelCard card{preset(settings.preset)};
  for (const std::string& change : settings.changes) card.config = with_setting(card.config, change);
  const TensorFile file{std::filesystem::path(settings.weights)};
  const auto network = make_network(card.config, Precision::f32);
  load_state_dict(*network, file, cpu_device());
  card.provenance["imported"] = "from a state_dict with SHA-256 " + sha256_hex(file.bytes());
  save_model(*network, card, settings.out);
  return exit_done;
}

}  // namespace

Command import_command() {
  const auto settings = std::make_shared<ImportSettings>();
  return {"import",
          "Make a model file from a PyTorch network's weights",
          {{"WEIGHTS", &settings->weights, "The network's state_dict, as safetensors", true},
           {"--model", &settings->preset, "The preset that it has the shapes of", true},
           {"--set", &settings->changes, "Change the preset, as in noise_width=16"},
           {"--out", &settings->out, "The model file to write", true}},
          [settings] { return run_import(*settings); }};
}

}  // namespace forgery::cli
