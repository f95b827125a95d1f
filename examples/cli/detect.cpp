// forgery detect: files or folders to verdicts, maps, overlays and a report.

#include <array>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <forgery/core/files.hpp>
#include <forgery/core/sha256.hpp>
#include <forgery/core/text.hpp>
#include <forgery/detector.hpp>
#include <forgery/image/overlay.hpp>
#include <forgery/report/detection_report.hpp>
#include <fstream>
#include <future>
#include <iostream>
#include <utility>

#include "command.hpp"
#include "detect_files.hpp"
#include "detect_results.hpp"
#include "job.hpp"
#include "rank_message.hpp"
#include "terminal.hpp"

namespace forgery::cli {
namespace {

struct DetectSettings {
  std::vector<std::string> paths;
  DetectorOptions detector;
  std::string out;
  std::string report;
  std::string csv;
  bool json = false;
  double max_megapixels = static_cast<double>(DecodeOptions{}.max_pixels) / 1e6;
  int memory_budget_mb = static_cast<int>(DetectorOptions{}.memory_budget >> 20);
};

struct Photo {
  Image image;
  std::string sha256;
};

/// Decodes on another thread, while the detector works on the photo before.
std::future<Photo> start_loading(const InputFile& input, const DetectSettings& settings) {
  return std::async(std::launch::async, [&] {
    if (!input.problem.empty()) fail(ErrorCode::io, input.problem);
    const auto max_pixels = std::llround(std::min(settings.max_megapixels, 1e9) * 1e6);
    Photo photo{load_image(input.path, {.max_pixels = max_pixels})};
    if (!settings.report.empty() || !settings.csv.empty()) photo.sha256 = sha256_hex(read_file(input.path));
    return photo;
  });
}

std::atomic<bool> interrupted = false;

/// Ctrl-C ends the run with a report of what is done, unless the caller chose to ignore it.
void catch_interrupts() {
  if (std::signal(SIGINT, [](int) { interrupted = true; }) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
}

/// Where results go as they come: the terminal, and the files asked for.
class ResultSinks {
public:
  ResultSinks(const DetectSettings& settings, const Detector& detector) : settings_(settings) {
    if (!settings.out.empty()) create_folder(settings.out);
    if (!settings.report.empty()) report_.emplace(in_new_folder(settings.report), detector.model());
    if (settings.csv.empty()) return;
    csv_.open(in_new_folder(settings.csv), std::ios::binary);
    write_csv(csv_header);
  }

  void add(const FileResult& result, const Image& photo) {
    const bool failed = !result.error.empty();
    ++(failed ? failures_ : verdicts_[static_cast<int>(result.found.verdict)]);
    if (failed && !settings_.json) {
      std::cerr << "forgery: " << as_text(result);
    } else if (!(std::cout << (settings_.json ? as_json(result) : as_text(result)) << std::flush)) {
      fail(ErrorCode::io, "cannot write the results to standard output");
    }
    if (csv_.is_open()) write_csv(as_csv(result));
    if (report_ && failed) report_->add_failure(result.path, result.error);
    if (report_ && !failed) report_->add(result.path, result.sha256, photo, result.found);
  }

  /// Returns whether every file got a verdict.
  bool finish() {
    if (report_) report_->finish();
    const auto [no_evidence, inconclusive, forged] = verdicts_;
    if (const auto total = no_evidence + inconclusive + forged + failures_; total > 1) {
      std::cerr << total << " files: " << forged << " forged, " << inconclusive << " inconclusive, " << no_evidence
                << " no evidence, " << failures_ << " failed\n";
    }
    return failures_ == 0;
  }

private:
  static void create_folder(const std::filesystem::path& folder) {
    std::error_code problem;
    if (!folder.empty()) create_directories(folder, problem);
    if (problem) fail(ErrorCode::io, "cannot create the folder ", folder.string(), ": ", problem.message());
  }

  static std::filesystem::path in_new_folder(std::filesystem::path file) {
    create_folder(file.parent_path());
    return file;
  }

  void write_csv(std::string_view row) {
    if (csv_ << row << std::flush) return;
    fail(ErrorCode::io, "cannot write ", settings_.csv, ": ", std::generic_category().message(errno));
  }

  const DetectSettings& settings_;
  std::optional<DetectionReport> report_;
  std::ofstream csv_;
  std::array<std::int64_t, 3> verdicts_{};
  std::int64_t failures_ = 0;
};

/// The result for a file that failed. Failures that would hit every other file too end the run instead.
FileResult failure(const InputFile& input, const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  if (ours != nullptr && ours->code() == ErrorCode::device_unavailable) throw Error(*ours);
  std::string cause = error.what();
  if (cause.starts_with(input.path + ": ")) cause.erase(0, input.path.size() + 2);
  return {.path = input.path, .error = cause};
}

/// All that is found out about one file.
struct Examined {
  FileResult result;
  std::string map_png, overlay_png;
  Image photo;  ///< It stays with the rank that decoded it.

  RankMessage through(RankMessage message) {
    return std::move(message.carry(result.path, result.error, result.sha256, result.width, result.height, result.found,
                                   map_png, overlay_png));
  }
};

/// Examines this rank's files in their order: every one, unless there are several ranks to take turns.
class Examiner {
public:
  Examiner(const DetectSettings& settings, const std::vector<InputFile>& inputs, const Ranks& ranks)
      : settings_(settings),
        inputs_(inputs),
        index_(ranks.rank()),
        stride_(ranks.size()),
        loading_(start()),
        detector(settings.detector) {}

  bool done() const { return index_ >= inputs_.size(); }

  Examined next(const DetectOptions& options) {
    const InputFile& input = inputs_[index_];
    loading_.wait();
    index_ += stride_;
    std::future<Photo> loaded = std::exchange(loading_, start());
    try {
      auto [image, sha256] = loaded.get();
      Examined examined{{input.path, "", sha256, image.width(), image.height(), detector.detect(image, options)}};
      if (!settings_.out.empty()) {
        examined.map_png = encode_png(to_grey(examined.result.found.map));
        examined.overlay_png = encode_png(overlay(image, examined.result.found.map));
      }
      examined.photo = std::move(image);
      return examined;
    } catch (const std::exception& error) {
      return {failure(input, error)};
    }
  }

private:
  std::future<Photo> start() const { return done() ? std::future<Photo>() : start_loading(inputs_[index_], settings_); }

  const DetectSettings& settings_;
  const std::vector<InputFile>& inputs_;
  std::size_t index_, stride_;
  std::future<Photo> loading_;  ///< Before the detector, so that the first photo is decoded while the model loads.

public:
  const Detector detector;
};

/// Writes the pictures, and decodes another rank's photo if the report needs it.
void deliver(Examined& examined, const InputFile& input, const DetectSettings& settings, OutputPaths& outputs) try {
  if (!examined.result.error.empty()) return;
  if (examined.photo.empty() && !settings.report.empty()) examined.photo = start_loading(input, settings).get().image;
  if (settings.out.empty()) return;
  examined.result.pictures = outputs.for_pictures(settings.out, input);
  write_file(examined.result.pictures.map, examined.map_png);
  write_file(examined.result.pictures.overlay, examined.overlay_png);
} catch (const std::exception& error) {
  examined.result = failure(input, error);
}

int run_detect(DetectSettings& settings) {
  const std::shared_ptr<Ranks> ranks = join_job(settings.detector.device);
  const auto [inputs, others] = find_input_files(settings.paths, settings.out);
  OutputPaths outputs(inputs, settings.detector.model);
  if (!settings.report.empty()) outputs.require_free("--report", settings.report);
  if (!settings.csv.empty()) outputs.require_free("--csv", settings.csv);
  if (others > 0 && ranks->is_first()) std::cerr << "Files left out because they are not images: " << others << '\n';
  if (inputs.empty())
    fail(ErrorCode::io, "no images found in ", settings.paths.front(),
         settings.paths.size() > 1 ? " or the other folders" : "");
  require_same_files(*ranks, inputs, &InputFile::path);

  settings.detector.memory_budget = static_cast<std::size_t>(settings.memory_budget_mb) << 20;
  Examiner examiner(settings, inputs, *ranks);
  if (!ranks->is_first()) {
    while (!examiner.done()) ranks->send_to_first(examiner.next({}).through({}).bytes());
    return exit_done;
  }
  ResultSinks sinks(settings, examiner.detector);
  catch_interrupts();
  const bool one_file = inputs.size() == 1;
  ProgressBar bar(one_file ? "%" : "files", one_file ? 100 : std::ssize(inputs));
  std::stop_source stop;
  const auto watch = [&](double done) {
    if (one_file) bar.update(std::llround(100 * done));
    if (interrupted) stop.request_stop();
  };

  std::size_t index = 0;
  for (; index < inputs.size() && !interrupted; ++index) {
    bar.update(static_cast<std::int64_t>(index));
    Examined examined;
    if (const auto owner = static_cast<int>(index % ranks->size()); owner == 0) {
      examined = examiner.next({.progress = watch, .stop = stop.get_token()});
    } else {
      examined.through(RankMessage(ranks->receive_from(owner)));
    }
    if (stop.stop_requested() && !examined.result.error.empty()) break;
    deliver(examined, inputs[index], settings, outputs);
    if (!examined.result.error.empty() || isatty(STDOUT_FILENO) != 0) bar.clear();
    sinks.add(examined.result, examined.photo);
  }
  bar.clear();
  if (index < inputs.size()) {
    const std::string left = std::to_string(inputs.size() - index);
    sinks.add({inputs[index].path, "interrupted here; files not examined: " + left}, {});
  }
  const bool all_done = sinks.finish();
  if (interrupted) {  // so that a calling script stops too
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
  return all_done ? exit_done : exit_input_failed;
}

}  // namespace

Command detect_command() {
  const auto settings = std::make_shared<DetectSettings>();
  std::vector<Option> options = {
      {"PATH", &settings->paths, "Image files, or folders to search", true},
      {"--model", &settings->detector.model, "edge, hpunet or a model file"},
      {"--out", &settings->out, "Write each photo's map and overlay to this folder"},
      {"--json", &settings->json, "Print one JSON object per photo and line"},
      {"--report", &settings->report, "Write a self-contained HTML page to this file"},
      {"--csv", &settings->csv, "Write a table to this file"},
      {"--max-megapixels", &settings->max_megapixels, "Refuse larger photos", false, 1e-6},
      {"--memory-budget", &settings->memory_budget_mb, "Megabytes for the work on one photo", false, 1},
  };
  add_detector_options(options, settings->detector);
  return {"detect", "Tell whether photos were tampered with, and where", options,
          [settings] { return run_detect(*settings); }};
}

}  // namespace forgery::cli
