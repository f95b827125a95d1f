#pragma once

#include <cstdint>
#include <forgery/core/precision.hpp>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace forgery::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_input_failed = 1;
inline constexpr int exit_wrong_usage = 2;

/// A flag ("--out") or positional argument ("PATH"). Only main.cpp includes the parser, which is slow to compile.
struct Option {
  std::string name;
  std::variant<bool*, int*, std::int64_t*, double*, std::optional<int>*, std::optional<double>*, std::string*,
               std::vector<std::string>*, Precision*>
      value;
  std::string help;
  bool required = false;
  double minimum = 0;                ///< Of a number.
  std::vector<std::string> choices;  ///< Of a string; any will do when there are none.
};

/// One subcommand. `run` owns the values that `options` point to, and returns the exit status.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<int()> run;
};

/// Adds --device, --precision and --threads for any settings that have members of those names.
template <class Settings>
void add_compute_options(std::vector<Option>& options, Settings& settings) {
  options.push_back({"--device", &settings.device, "cpu, cuda or cuda:N"});
  options.push_back({"--precision", &settings.precision, "bf16 where the processor has it natively, otherwise f32"});
  options.push_back({"--threads", &settings.threads, "0 takes one per core"});
}

/// Adds those, and the rest of a DetectorOptions.
template <class Settings>
void add_detector_options(std::vector<Option>& options, Settings& settings) {
  options.push_back({"--raw", &settings.raw, "The network's own probabilities: no calibration, no search for copies"});
  options.push_back({"--tile", &settings.tile_size, "The longest side of a tile, instead of the model's"});
  options.push_back(
      {"--overview", &settings.overview_size, "The side of the shrunk second look, instead of the model's"});
  add_compute_options(options, settings);
}

Command detect_command();
Command eval_command();
Command train_command();
Command calibrate_command();
Command import_command();
Command synth_command();
Command bench_command();
Command info_command();

}  // namespace forgery::cli
