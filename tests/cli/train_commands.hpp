#pragma once

#include <nlohmann/json.hpp>

#include "support/process.hpp"
#include "support/tiny_run.hpp"

namespace forgery::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The command that trains a tiny network on `folder`/data into `folder`/`out`, two steps an epoch.
inline Words tiny_training(const TemporaryFolder& folder, std::string_view out, Index steps,
                           const std::string& preset = "edge:atto") {
  Words words{FORGERY_COMMAND, "train", "--model", preset, "--data", folder / "data", "--out", folder / out};
  for (const std::string& setting : tiny_settings(preset)) words = words + Words{"--set", setting};
  return words + Words{"--steps",         std::to_string(steps), "--epoch-steps=2", "--crop=32", "--schedule=constant",
                       "--precision=f32", "--threads=1"};
}

/// Runs `command`, and sends it `signal` a moment after the run in `out` has logged so many epochs.
inline Words signalled(const Words& command, const std::string& signal, const std::filesystem::path& out, Index epochs,
                       double seconds = 0) {
  const std::string script = R"sh(
    signal=$1 log=$2 epochs=$3 seconds=$4
    shift 4
    "$@" &
    while kill -0 $! && [ "$(cat "$log" 2>/dev/null | wc -l)" -lt "$epochs" ]; do sleep 0.01; done
    sleep "$seconds"
    kill "-$signal" $!
    wait $!)sh";
  return Words{"/bin/sh",
               "-c",
               script,
               "sh",
               signal,
               out / "metrics.jsonl",
               std::to_string(epochs),
               std::to_string(seconds)} +
         command;
}

inline Finished run_expecting(int status, const Words& command) {
  Finished run = run_program(command);
  REQUIRE_MESSAGE(run.status == status, run.errors);
  return run;
}

inline Index checkpoint_step(const std::filesystem::path& out) {
  return nlohmann::json::parse(TensorFile(out / "checkpoint.safetensors").metadata().at("run")).at("step");
}

}  // namespace forgery::test
