#include <forgery/backend/devices.hpp>
#include <forgery/eval/calibration.hpp>
#include <iostream>

#include "command.hpp"
#include "dataset_options.hpp"
#include "terminal.hpp"

namespace forgery::cli {
namespace {

struct CalibrateSettings {
  std::vector<std::string> datasets;
  std::string out;
  std::optional<double> copy_probability;
  DatasetFlags dataset_flags;
  DetectorOptions detector;
  CalibrationOptions calibration;
};

int run_calibration(CalibrateSettings& s) {
  require(!std::filesystem::exists(s.out), s.out, " exists already");
  const TensorFile file = open_model(s.detector.model);
  ModelCard card = read_card(file);
  std::vector<std::vector<Example>> datasets;
  std::int64_t total = 0;
  std::string names;
  for (const std::string& path : s.datasets) {
    total += std::ssize(datasets.emplace_back(s.dataset_flags.examples_of({path})));
    const std::filesystem::path folder = std::filesystem::canonical(path);
    names +=
        (names.empty() ? "on " : ", ") + (is_directory(folder) ? folder : folder.parent_path()).filename().string();
  }
  ProgressBar bar("images", total);
  s.calibration.progress = [&](std::size_t done) { bar.update(static_cast<std::int64_t>(done)); };
  card.calibration = calibrate(s.detector, datasets, s.calibration);
  bar.clear();
  card.calibration.copy_probability =
      static_cast<float>(s.copy_probability.value_or(card.calibration.copy_probability));
  card.tile_size = s.detector.tile_size.value_or(card.tile_size);
  card.overview_size = s.detector.overview_size.value_or(card.overview_size);
  card.provenance["calibration"] = names + " (" + std::to_string(total) + " images)";
  save_model(*load_network(file, cpu_device(), Precision::f32), card, s.out);
  std::cout << "wrote " << printable(s.out) << ": inconclusive from " << card.calibration.inconclusive_from
            << ", forged from " << card.calibration.forged_from << '\n';
  return exit_done;
}

}  // namespace

Command calibrate_command() {
  const auto s = std::make_shared<CalibrateSettings>();
  std::vector<Option> options{
      {"DATASET", &s->datasets, "Labelled datasets that the model was not trained on", true},
      {"--model", &s->detector.model, "A model file, a checkpoint or a bundled model's name", true},
      {"--out", &s->out, "The model file to write", true},
      {"--false-alarms", &s->calibration.false_alarms,
       "The share of each dataset's authentic images that may be called forged"},
      {"--doubts", &s->calibration.doubts, "The share of authentic images that may be called inconclusive or worse"},
      {"--copies", &s->copy_probability,
       "The score of an image in which an area stands twice; 0 turns that search off"},
  };
  s->dataset_flags.add_to(options);
  add_detector_options(options, s->detector);
  return {"calibrate", "Fit a model's probabilities and verdict thresholds", options,
          [s] { return run_calibration(*s); }};
}

}  // namespace forgery::cli
