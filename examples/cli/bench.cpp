#include <forgery/train/benchmark.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "command.hpp"

namespace forgery::cli {
namespace {

struct BenchSettings : BenchmarkOptions {
  std::string preset;
  std::vector<std::string> settings;
  bool json = false;
};

/// Slowest first, with times for one run.
nlohmann::ordered_json profile_rows(const Profile& profile, int repeats) {
  std::multimap<double, nlohmann::ordered_json, std::greater<>> sorted;
  for (const auto& [kernel, cost] : profile) {
    sorted.emplace(cost.seconds, nlohmann::ordered_json{{"kernel", kernel},
                                                        {"launches", cost.launches / repeats},
                                                        {"ms", 1e3 * cost.seconds / repeats},
                                                        {"gflops", 1e-9 * cost.flops / cost.seconds},
                                                        {"gb_per_s", 1e-9 * cost.bytes / cost.seconds}});
  }
  auto rows = nlohmann::ordered_json::array();
  for (const auto& entry : sorted) rows.push_back(entry.second);
  return rows;
}

int run_bench(BenchSettings& settings) {
  settings.config = preset(settings.preset);
  for (const std::string& setting : settings.settings) settings.config = with_setting(settings.config, setting);
  const BenchmarkResult result = benchmark_network(settings);
  const std::string precision(name_of(result.precision));
  const auto rows = profile_rows(result.profile, settings.repeats);
  if (settings.json) {
    nlohmann::ordered_json line{
        {"model", settings.preset}, {"size", settings.size},           {"batch", settings.batch},
        {"train", settings.train},  {"median_ms", result.median_ms},   {"best_ms", result.best_ms},
        {"precision", precision},   {"backend", result.backend},       {"threads", result.threads},
        {"error", result.error},    {"peak_mb", result.peak_megabytes}};
    if (settings.profile) line["profile"] = rows;
    std::cout << line << '\n';
    return exit_done;
  }
  std::printf("%s %s, %d x %dx%d: %.1f ms (best %.1f), %ld MB, on %s, %d threads, %s, error against f32 %.1e\n",
              settings.preset.c_str(), settings.train ? "training step" : "inference", settings.batch, settings.size,
              settings.size, result.median_ms, result.best_ms, result.peak_megabytes, result.backend.c_str(),
              result.threads, precision.c_str(), result.error);
  if (settings.profile) std::printf("%9s %8s %8s %7s  %s\n", "ms", "launches", "GFLOP/s", "GB/s", "kernel");
  for (const auto& row : rows) {
    std::printf("%9.3f %8d %8.0f %7.1f  %s\n", row["ms"].get<double>(), row["launches"].get<int>(),
                row["gflops"].get<double>(), row["gb_per_s"].get<double>(), row["kernel"].get<std::string>().c_str());
  }
  return exit_done;
}

}  // namespace

Command bench_command() {
  const auto s = std::make_shared<BenchSettings>();
  std::vector<Option> options{
      {"PRESET", &s->preset, "The network", true, 0, preset_names()},
      {"--size", &s->size, "The image's side", false, 1},
      {"--batch", &s->batch, "Images at a time", false, 1},
      {"--train", &s->train, "Time forward, loss, backward and AdamW"},
      {"--set", &s->settings, "Change the preset, as in noise_width=16"},
      {"--repeats", &s->repeats, "Timed runs", false, 1},
      {"--profile", &s->profile, "Also time each kernel at each of its shapes"},
      {"--json", &s->json, "Print one JSON object"},
  };
  add_compute_options(options, *s);
  return {"bench", "Time a network with random weights", options, [s] { return run_bench(*s); }};
}

}  // namespace forgery::cli
