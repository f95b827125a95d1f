#pragma once

#include <forgery/models/model_file.hpp>
#include <forgery/train/adamw.hpp>
#include <limits>

namespace forgery {

/// Where a run stands. With the tensors, it is all that the next step depends on.
struct RunState {
  std::string data_order;  ///< What decides which samples a step gets; a resumed run must agree with it.
  Index step = 0;
  Index ordinary_steps = 0;  ///< Since the last adversarial one.
  double epoch_loss = 0;     ///< Summed over this epoch so far.
  double best_loss = std::numeric_limits<double>::max();
  int epochs_since_best = 0;
  int rate_cuts = 0;
  double seconds = 0;
  std::string log;  ///< One JSON object per epoch and line.
};

/// A checkpoint is a model file in full precision that holds the rest of the run as well.
struct Checkpoint {
  Network<float>& model;    ///< The average of the weights, which is what a run delivers.
  Network<float>& learner;  ///< The weights that the optimizer moves.

  void write(const std::filesystem::path& path, const ModelCard& card, const AdamW<float>& optimizer,
             const RunState& state) const;
  /// The optimizer must have been made after read_weights().
  void read_weights(const TensorFile& file, const Device& device) const;
  static RunState read_progress(const TensorFile& file, AdamW<float>& optimizer);
};

}  // namespace forgery
