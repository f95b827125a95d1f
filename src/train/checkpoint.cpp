#include "train/checkpoint.hpp"

#include <forgery/core/files.hpp>
#include <forgery/models/weights.hpp>
#include <nlohmann/json.hpp>

namespace forgery {

// NOLINTNEXTLINE(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunState, data_order, step, ordinary_steps, epoch_loss, best_loss, epochs_since_best,
                                   rate_cuts, seconds, log)

void Checkpoint::write(const std::filesystem::path& path, const ModelCard& card, const AdamW<float>& optimizer,
                       const RunState& state) const {
  TensorFileWriter file;
  write_card(card, file.metadata);
  file.metadata["run"] = nlohmann::json(state).dump();
  file.metadata["optimizer_steps"] = std::to_string(optimizer.steps);
  save_weights(model, file);
  save_weights(learner, file, false, "learner.");
  file.add<float>("optimizer.mean", {optimizer.mean.size()}, optimizer.mean.download(), StoredType::f32);
  file.add<float>("optimizer.variance", {optimizer.mean.size()}, optimizer.variance.download(), StoredType::f32);
  write_file(path, file.bytes(), Durability::synced);
}

void Checkpoint::read_weights(const TensorFile& file, const Device& device) const {
  load_weights(model, file, device);
  load_weights(learner, file, device, "learner.");
}

RunState Checkpoint::read_progress(const TensorFile& file, AdamW<float>& optimizer) {
  optimizer.mean.upload(file.values<float>("optimizer.mean", {optimizer.mean.size()}));
  optimizer.variance.upload(file.values<float>("optimizer.variance", {optimizer.mean.size()}));
  try {
    optimizer.steps = nlohmann::json::parse(file.metadata().at("optimizer_steps"));
    RunState state = nlohmann::json::parse(file.metadata().at("run"));
    require(state.step >= 0 && optimizer.steps >= 0, "a count of steps is negative");
    return state;
  } catch (const std::exception& problem) {
    fail(ErrorCode::bad_model, file.name(), ": its record of the run is damaged: ", problem.what());
  }
}

}  // namespace forgery
