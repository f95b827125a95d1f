#pragma once

#include <forgery/train/trainer.hpp>

#include "support/tiny_run.hpp"

namespace forgery::test {

/// Six steps of a tiny network, in three epochs, into `folder`/run.
inline TrainOptions tiny_options(const TemporaryFolder& folder, const std::string& preset = "edge:atto") {
  return {.model = preset,
          .settings = tiny_settings(preset),
          .examples = write_tiny_dataset(folder / "data"),
          .recipe =
              {.steps = 6, .batch = 4, .crop = 32, .rounds = 0, .rate = 1e-2, .warmup_steps = 0, .validation_crops = 0},
          .out = folder / "run",
          .precision = Precision::f32,
          .threads = 1,
          .loader_threads = 1};
}

/// Trains to the end or to step `stop_at`, and returns each step's progress.
inline std::vector<TrainProgress> train(const TrainOptions& options, Index stop_at = -1) {
  std::vector<TrainProgress> steps;
  std::stop_source stop;
  const auto note = [&](const TrainProgress& progress) {
    if (steps.emplace_back(progress).step == stop_at) stop.request_stop();
  };
  CHECK(Trainer(options).run(note, stop.get_token()) == (stop_at < 0));
  return steps;
}

}  // namespace forgery::test
