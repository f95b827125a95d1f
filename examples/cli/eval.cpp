// forgery eval: scores a model, or another tool's maps, on a labelled dataset.

#include <cerrno>
#include <forgery/core/files.hpp>
#include <forgery/detector.hpp>
#include <forgery/eval/map_folder.hpp>
#include <forgery/models/model_file.hpp>
#include <fstream>

#include "dataset_options.hpp"
#include "detect_files.hpp"
#include "eval_ranks.hpp"
#include "eval_results.hpp"
#include "job.hpp"
#include "terminal.hpp"

namespace forgery::cli {
namespace {

struct EvalSettings {
  std::string dataset;
  DatasetFlags dataset_flags;
  DetectorOptions detector{.model = ""};
  std::string maps;
  bool resize_maps = false;
  std::optional<int> resave_jpeg;
  std::optional<int> resize;
  EvaluationOptions evaluation;
  bool json = false;
  std::string report;
  std::string scores;
};

constexpr int images_in_tsne_plot = 600;

void check_eval_usage(const EvalSettings& settings) {
  require(!settings.dataset.empty(), "DATASET cannot be empty");
  require(settings.resave_jpeg.value_or(0) <= 100, "--resave-jpeg takes a quality from 1 to 100");
  if (settings.maps.empty()) {
    require(!settings.resize_maps, "--resize-maps needs --maps");
  } else {
    require(settings.detector.model.empty(), "give --model or --maps, not both");
    require(!settings.evaluation.robustness && !settings.resave_jpeg,
            "--robustness and --resave-jpeg need a model: finished maps cannot react to a changed image");
  }
}

[[noreturn]] void fail_to_write(const std::string& path) {
  fail(ErrorCode::io, "cannot write ", path, ": ", std::generic_category().message(errno));
}

/// Finds out before the work, rather than after it, that its results have nowhere to go.
void prepare_eval_outputs(const EvalSettings& settings, const Dataset& dataset) {
  OutputPaths outputs({{dataset.manifest.string()}}, settings.detector.model);
  for (const auto& [option, path] : {std::pair{"--report", settings.report}, {"--scores", settings.scores}}) {
    if (path.empty()) continue;
    outputs.require_free(option, path);
    std::error_code ignored;
    require(!std::filesystem::is_directory(path, ignored), option, " needs a file, but ", path, " is a folder");
    create_directories(std::filesystem::path(path).parent_path(), ignored);
  }
  if (settings.report.empty()) return;
  if (!std::ofstream(settings.report + ".partial")) fail_to_write(settings.report);
  std::filesystem::remove(settings.report + ".partial");
}

Predictor model_predictor(EvalSettings& settings, EvaluationSubject& subject) {
  if (settings.detector.model.empty()) settings.detector.model = DetectorOptions{}.model;
  const Detector detector(settings.detector);
  const ModelIdentity model = detector.model();
  subject.predictor = model.name;
  subject.sha256 = model.sha256;
  const ModelCard card = read_card(open_model(settings.detector.model));
  if (const auto* config = std::get_if<HpuConfig>(&card.config)) settings.evaluation.label_tree = config->labels;
  return [detector](const Image& image, const Example&) { return detector.detect(image); };
}

Evaluation evaluate_with_progress(const EvalSettings& settings, const Dataset& dataset, const Predictor& predict) {
  EvaluationOptions options = settings.evaluation;
  std::optional<ProgressBar> bar;
  options.progress = [&](std::int64_t done, std::int64_t total) {
    if (!bar) bar.emplace("images", total);
    bar->update(done);
  };
  std::ofstream scores;
  if (!settings.scores.empty()) {
    scores.open(settings.scores, std::ios::binary);
    if (!scores) fail_to_write(settings.scores);
    options.on_image = [&](const Example& example, const Detection& found, const ImageResult& result) {
      if (!(scores << image_result_json(example, found, result) << std::flush)) fail_to_write(settings.scores);
    };
  }
  return evaluate(dataset.examples, predict, options);
}

int run_eval(EvalSettings& settings) {
  check_eval_usage(settings);
  const std::shared_ptr<Ranks> ranks = join_job(settings.detector.device);
  settings.evaluation.resave_jpeg = settings.resave_jpeg.value_or(0);
  settings.evaluation.resize = settings.resize.value_or(0);
  settings.evaluation.embedded_images = settings.report.empty() ? 0 : images_in_tsne_plot;
  const bool resize_maps = !settings.maps.empty() && (settings.resize_maps || settings.resize);

  Dataset dataset = settings.dataset_flags.open(settings.dataset);
  EvaluationSubject subject{.dataset = settings.dataset, .layout = dataset.layout, .predictor = settings.maps};
  const Predictor predict =
      settings.maps.empty() ? model_predictor(settings, subject) : MapFolder(settings.maps, dataset, resize_maps);
  if (ranks->is_first()) {
    settings.dataset_flags.accept(dataset);
    prepare_eval_outputs(settings, dataset);
  }
  subject.skipped = dataset.skipped;
  require_same_files(*ranks, dataset.examples, &Example::image);
  if (!ranks->is_first()) {
    predict_for_first(*ranks, dataset.examples, predict, settings.evaluation);
    return exit_done;
  }

  Evaluation evaluation =
      evaluate_with_progress(settings, dataset, with_other_ranks(*ranks, dataset.examples, predict));
  DatasetFlags::print_problems(evaluation.failed);
  if (evaluation.counts.forged + evaluation.counts.authentic == 0) fail(ErrorCode::bad_dataset, "no image was scored");
  if (!settings.maps.empty()) evaluation.protocol.emplace_back("An image's score is its map's maximum.");
  if (resize_maps) evaluation.protocol.emplace_back("Maps of another size were scaled to the image's (bilinear).");
  std::cout << (settings.json ? evaluation_json(evaluation, subject, settings.evaluation)
                              : evaluation_text(evaluation, subject))
            << std::flush;
  if (!settings.report.empty()) write_file(settings.report, evaluation_html(evaluation, subject));
  return evaluation.failed.empty() || settings.dataset_flags.skip_bad ? exit_done : exit_input_failed;
}

}  // namespace

Command eval_command() {
  const auto settings = std::make_shared<EvalSettings>();
  std::vector<Option> options = {
      {"DATASET", &settings->dataset, "A manifest, or a dataset's folder", true},
      {"--model", &settings->detector.model, "edge (the default), hpunet or a model file"},
      {"--maps", &settings->maps, "Score this folder of another tool's grey maps instead of a model"},
      {"--resize-maps", &settings->resize_maps, "Scale such maps to their images' size"},
      {"--json", &settings->json, "Print one JSON object"},
      {"--report", &settings->report, "Write a self-contained HTML page to this file"},
      {"--scores", &settings->scores, "Write one JSON line per image to this file"},
      {"--resave-jpeg", &settings->resave_jpeg, "First save every image as a JPEG of this quality", false, 1},
      {"--resize", &settings->resize, "Scale images and masks to a square with this side", false, 1},
      {"--robustness", &settings->evaluation.robustness, "Also sweep JPEG quality, blur and scale"},
      {"--bootstrap", &settings->evaluation.bootstrap_resamples, "Resamples for the intervals; 0 leaves them out"},
  };
  settings->dataset_flags.add_to(options);
  add_detector_options(options, settings->detector);
  return {"eval", "Score a model on a labelled dataset", options, [settings] { return run_eval(*settings); }};
}

}  // namespace forgery::cli
