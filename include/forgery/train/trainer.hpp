#pragma once

#include <filesystem>
#include <forgery/core/precision.hpp>
#include <forgery/core/ranks.hpp>
#include <forgery/data/example.hpp>
#include <forgery/data/generated.hpp>
#include <forgery/train/recipe.hpp>
#include <optional>
#include <stop_token>

namespace forgery {

/// Whether TrainOptions::model means a preset rather than a trained model.
inline bool is_preset(const std::string& model) {
  return model.find(':') != std::string::npos && model.find_first_of("/.") == std::string::npos;
}

/// Which label tree HPUNet learns.
enum class TreeChoice {
  automatic,  ///< The model's own if it has each of the data's leaves, and otherwise the data's.
  model,      ///< The model's own. A preset's is the paper's, unless a setting changes it.
  paper,
  data,  ///< The smallest that holds the training data's labels.
};

struct TrainOptions {
  /// A preset such as "edge:atto" starts afresh. A bundled model's name or a model file is fine-tuned.
  std::string model = "edge:atto";
  std::vector<std::string> settings;  ///< Changes to a preset's config, such as "noise_width=16".
  std::filesystem::path encoder;      ///< Public ConvNeXt weights for a preset's encoder to start from.
  std::filesystem::path weights;      ///< Or a PyTorch state_dict, as safetensors, for the whole of a preset.
  TreeChoice label_tree = TreeChoice::automatic;

  std::vector<Example> examples;              ///< Labelled images.
  std::vector<std::filesystem::path> photos;  ///< Folders to synthesize forgeries from.
  std::vector<GeneratedSource> generated;     ///< Generated images, to show whole and to paste into the photos.
  std::vector<Example> validation_examples;
  std::vector<std::filesystem::path> validation_photos;
  std::vector<GeneratedSource> validation_generated;  ///< Without any, validation uses `generated`.

  Recipe recipe;
  std::uint64_t seed = 0;

  /// Gets model.safetensors, checkpoint.safetensors, metrics.jsonl and progress.html. An earlier run there is never
  /// overwritten.
  std::filesystem::path out;
  bool resume = false;              ///< Goes on from the checkpoint there, if there is one.
  double checkpoint_seconds = 120;  ///< A checkpoint is written this often, and after every epoch.

  std::string device = "cpu";
  Precision precision = Precision::automatic;
  int threads = 0;
  int loader_threads = 0;  ///< 0 takes half as many as there are cores.
  /// The processes that train together, each with these same options. Only the first uses `out`.
  std::shared_ptr<Ranks> ranks;
};

/// On fixed crops of the validation data.
struct Validation {
  double loss = 0;
  double pixel_f1 = 0;  ///< The mean over forged crops, at 0.5.
  double accuracy = 0;  ///< Of calling a crop forged or not.
};

struct TrainProgress {
  Index step = 0;  ///< How many are done.
  Index total_steps = 0;
  Index epoch = 0;  ///< From 1.
  double loss = 0;  ///< The mean over this epoch so far.
  double rate = 0;
  double waiting_share = 0;  ///< Of this process's time, spent waiting for data.
  bool attacked = false;     ///< Whether an adversarial step followed this one.
  bool epoch_ended = false;
  std::optional<Validation> validation;  ///< At the end of an epoch, if there is validation data.
};

/// Trains either network. With the same seed, precision and threads, a resumed run ends bit for bit as an unbroken one.
class Trainer {
public:
  explicit Trainer(TrainOptions options);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  ~Trainer();

  Index total_steps() const;

  /// Trains to the end, or until `stop` is triggered, when it writes a checkpoint and returns false.
  bool run(const std::function<void(const TrainProgress&)>& on_step = {}, const std::stop_token& stop = {});

private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace forgery
