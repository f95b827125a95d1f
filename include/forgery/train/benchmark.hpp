#pragma once

#include <forgery/backend/profile.hpp>
#include <forgery/core/precision.hpp>
#include <forgery/models/config.hpp>

namespace forgery {

struct BenchmarkOptions {
  NetworkConfig config;
  int size = 512;  ///< Rounded up to a multiple of 32, as the Detector pads it.
  int batch = 1;
  bool train = false;  ///< Forward, loss, backward and AdamW, rather than what the Detector runs.
  int repeats = 21;
  bool profile = false;

  std::string device = "cpu";
  Precision precision = Precision::automatic;
  int threads = 0;
};

struct BenchmarkResult {
  double median_ms = 0;
  double best_ms = 0;
  long peak_megabytes = 0;  ///< The process's resident memory, up to the end of the timed runs.
  double error = 0;         ///< Of the mask's logits, relative to the same network's in f32.
  Precision precision = Precision::automatic;
  std::string backend;
  int threads = 0;
  Profile profile;  ///< Summed over `repeats` further runs, if it was asked for.
};

/// Times a network with random weights on a random image.
BenchmarkResult benchmark_network(const BenchmarkOptions& options);

}  // namespace forgery
