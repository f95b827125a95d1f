#include <forgery/backend/devices.hpp>
#include <forgery/core/sha256.hpp>
#include <forgery/core/text.hpp>
#include <forgery/models/model_file.hpp>
#include <iostream>

#include "command.hpp"

namespace forgery::cli {
namespace {

void print_card(const std::string& model) {
  const TensorFile file = open_model(model);
  const ModelCard card = read_card(file);
  Index weights = 0;
  for (const auto& parameter : make_network(card.config, Precision::f32)->parameters()) {
    if (parameter.trainable()) weights += parameter.shape.count();
  }
  std::cout << "model " << visible_text(model) << "\n  architecture: " << architecture_of(card.config) << ' '
            << visible_text(to_json(card.config)) << "\n  parameters: " << weights
            << "\n  SHA-256: " << sha256_hex(file.bytes()) << "\n  tiles: at most " << card.tile_size
            << " pixels a side; overview: " << card.overview_size << "\n  verdict: inconclusive from a score of "
            << card.calibration.inconclusive_from << ", forged from " << card.calibration.forged_from
            << "\n  search for copied areas: " << (card.calibration.copy_probability > 0 ? "on" : "off") << '\n';
  if (const auto* hpunet = std::get_if<HpuConfig>(&card.config)) {
    const LabelTree tree(hpunet->labels);
    for (int level = 0; level < LabelTree::depth; ++level) {
      std::cout << "  level " << level + 1 << ':';
      for (const std::string& name : tree.classes(level)) std::cout << ' ' << visible_text(name);
      std::cout << '\n';
    }
  }
  for (const auto& [key, text] : card.provenance)
    std::cout << "  " << visible_text(key) << ": " << visible_text(text) << '\n';
}

void print_back_ends() {
  const Device cpu = cpu_device();
  std::cout << "back ends\n  " << cpu->name() << ": " << cpu->threads() << " threads, "
            << name_of(resolve(Precision::automatic, *cpu)) << " by default; instruction sets";
  for (const std::string& set : cpu_instruction_sets()) std::cout << ' ' << set;
  try {
    const std::string name = open_device("cuda")->name();
    std::cout << "\n  " << name << '\n';
  } catch (const Error& error) {
    std::cout << "\n  cuda: " << error.what() << '\n';
  }
}

}  // namespace

Command info_command() {
  const auto model = std::make_shared<std::string>();
  return {"info",
          "Show a model's card, and the back ends this machine offers",
          {{"MODEL", model.get(), "A model file or a bundled model's name; by default all bundled ones"}},
          [model] {
            for (const std::string& name : model->empty() ? bundled_model_names() : std::vector{*model})
              print_card(name);
            print_back_ends();
            return exit_done;
          }};
}

}  // namespace forgery::cli
