#include <forgery/train/trainer.hpp>

#include <chrono>
#include <forgery/backend/devices.hpp>
#include <forgery/core/files.hpp>
#include <forgery/core/sha256.hpp>
#include <forgery/data/loader.hpp>
#include <forgery/models/weights.hpp>
#include <forgery/train/batch.hpp>
#include <nlohmann/json.hpp>

#include "core/thread_pool.hpp"
#include "train/checkpoint.hpp"
#include "train/label_choice.hpp"
#include "train/training_data.hpp"
#include "train/validation.hpp"

namespace forgery {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

const TrainOptions& checked(const TrainOptions& options) {
  const Recipe& recipe = options.recipe;
  require(recipe.batch >= 2 && recipe.micro_batch >= 2 && (recipe.micro_batch > 2 || recipe.batch % 2 == 0),
          "batch norm needs two images or more in a batch, and in each of its pieces");
  require(recipe.crop > 0 && recipe.crop % Network<float>::side_multiple == 0, "the crop must be a multiple of 32");
  require(recipe.epochs > 0 && recipe.steps >= 0 && recipe.epoch_steps >= 0 && recipe.validation_crops > 0,
          "epochs, steps and validation crops must be positive");
  require(recipe.rate > 0 && recipe.averaging >= 0 && recipe.averaging < 1, "the rate must be positive, and averaging below 1");
  require(!options.out.empty(), "training needs a folder for its output");
  const bool has_checkpoint = exists(options.out / "checkpoint.safetensors");
  require(options.resume ? has_checkpoint || !exists(options.out / "model.safetensors")
                         : !has_checkpoint && !exists(options.out / "model.safetensors"),
          options.out.string(), options.resume ? " holds a model but no checkpoint to resume" : " already holds a run; resume it, or choose another folder");
  return options;
}

}  // namespace

class Trainer::Run {
public:
  explicit Run(const TrainOptions& options)
      : options_(checked(options)),
        recipe_(options_.recipe),
        data_(options_),
        device_(open_device(options.device, options.threads)),
        loader_threads_(options.loader_threads > 0 ? options.loader_threads : std::max(1, available_cores() / 2)),
        epoch_steps_(recipe_.epoch_steps > 0 ? recipe_.epoch_steps : (static_cast<Index>(data_.training.size()) - 1) / recipe_.batch + 1),
        total_steps(recipe_.steps > 0 ? recipe_.steps : recipe_.epochs * epoch_steps_) {
    const std::optional<TensorFile> start = is_preset(options.model) ? std::nullopt : std::optional(open_model(options.model));
    require(!start || options.encoder.empty(), "only a preset takes an encoder");
    card_ = start ? read_card(*start) : ModelCard{preset(options.model)};
    for (const std::string& setting : options.settings) card_.config = with_setting(card_.config, setting);
    const auto sets_labels = [](const std::string& setting) { return setting.starts_with("labels="); };
    const bool tree_is_set = options.label_tree == TreeChoice::automatic && std::ranges::any_of(options.settings, sets_labels);
    card_.config = with_label_tree(card_.config, tree_is_set ? TreeChoice::model : options.label_tree, data_.training.labels());
    // HPUNet pools over the whole of its input, so its tiles stay near the size of the crops that it learned from.
    if (std::holds_alternative<HpuConfig>(card_.config)) card_.tile_size = std::clamp(2 * recipe_.crop, 384, 768);
    card_.calibration = {};
    learner_ = make_network(card_.config, resolve(options.precision, *device_));
    model_ = make_network(card_.config, resolve(options.precision, *device_));
    state_.data_order = nlohmann::json{{"seed", options.seed}, {"batch", recipe_.batch}, {"crop", recipe_.crop},
                                       {"rounds", recipe_.rounds}, {"images", data_.training.size()}, {"epoch_steps", epoch_steps_}}.dump();
    exists(checkpoint_path()) ? resume() : begin(start);
    create_directories(options.out);
  }

  bool run(const std::function<void(const TrainProgress&)>& on_step, const std::stop_token& stop) {
    Loader loader([&](std::uint64_t index) { return data_.training.draw(index); }, state_.step * recipe_.batch,
                  loader_threads_, 3 * recipe_.batch);
    const Clock::time_point started = Clock::now();
    const double earlier_seconds = state_.seconds;
    Clock::time_point saved = started;
    while (!finished() && !stop.stop_requested()) {
      TrainProgress progress = step(loader);
      progress.waiting_share = loader.seconds_waited() / seconds_since(started);
      state_.seconds = earlier_seconds + seconds_since(started);
      if (progress.epoch_ended) end_epoch(progress);
      if (progress.epoch_ended || seconds_since(saved) >= options_.checkpoint_seconds) {
        save_checkpoint();
        saved = Clock::now();
      }
      if (on_step) on_step(progress);
    }
    if (!finished()) save_checkpoint();
    return finished();
  }

private:
  std::filesystem::path checkpoint_path() const { return options_.out / "checkpoint.safetensors"; }
  bool finished() const { return state_.step >= total_steps || (recipe_.patience > 0 && state_.epochs_since_best >= recipe_.patience); }

  void begin(const std::optional<TensorFile>& start) {
    const auto identity = [](const TensorFile& file) {
      return std::filesystem::path(file.name()).filename().string() + " (SHA-256 " + sha256_hex(file.bytes()) + ")";
    };
    std::string origin = start ? identity(*start) : "random weights";
    learner_->initialize(device_, options_.seed);
    if (start) copy_shared_weights(*learner_, *load_network(*start, device_, options_.precision));
    if (!options_.encoder.empty()) {
      const TensorFile encoder(options_.encoder);
      import_convnext(*learner_, encoder, "encoder.");
      origin = "the encoder in " + identity(encoder);
    }
    // Each run that a model has been through adds a line of its own.
    for (int run = 1; !card_.provenance.emplace("run " + std::to_string(run), "from " + origin + ", on " + data_.description).second;) ++run;
    model_->initialize(device_);
    optimizer_.emplace(*learner_, recipe_.optimizer);
    move_average(0);
  }

  void resume() {
    const TensorFile file(checkpoint_path());
    const ModelCard card = read_card(file);
    require(card.config == card_.config, file.name(), " holds another network: ", to_json(card.config));
    card_ = card;
    Checkpoint{*model_, *learner_}.read_weights(file, device_);
    optimizer_.emplace(*learner_, recipe_.optimizer);
    const RunState state = Checkpoint::read_progress(file, *optimizer_);
    require(state.data_order == state_.data_order, file.name(), " was trained with ", state.data_order, ", not ", state_.data_order);
    state_ = state;
    write_file(options_.out / "metrics.jsonl", state_.log);
  }

  TrainProgress step(Loader& loader) {
    const Index epoch = state_.step / epoch_steps_ + 1, epochs = (total_steps - 1) / epoch_steps_ + 1;
    const double rate = recipe_.rate_at(state_.step, total_steps, state_.rate_cuts);
    const AdversarialSchedule& schedule = recipe_.adversarial;
    const bool attack = schedule.delta > 0 && ++state_.ordinary_steps >= schedule.interval(epoch, epochs);

    std::vector<Batch> pieces;
    const int piece_count = (recipe_.batch - 1) / recipe_.micro_batch + 1;
    for (int piece = 0; piece < piece_count; ++piece) {
      std::vector<Sample> samples((recipe_.batch + piece) / piece_count);
      for (Sample& sample : samples) sample = loader.next();
      pieces.push_back(make_batch(device_, samples));
      if (attack) pieces.back().images.track();
    }
    state_.epoch_loss += update(pieces, rate);
    if (attack) {  // with the input gradients that the ordinary step has just found
      const double strength = Random(~options_.seed, state_.step).uniform(0, schedule.max_strength(epoch, epochs));
      for (Batch& piece : pieces) piece.images = fgsm(piece.images, piece.images.gradient(), strength);
      update(pieces, rate);
      state_.ordinary_steps = 0;
    }
    const Index in_epoch = state_.step++ % epoch_steps_ + 1;
    // Early on, the average reaches back over only the last tenth of the run.
    move_average(std::min(recipe_.averaging, static_cast<double>(state_.step) / static_cast<double>(state_.step + 10)));
    return {.step = state_.step, .total_steps = total_steps, .epoch = epoch, .loss = state_.epoch_loss / static_cast<double>(in_epoch),
            .rate = rate, .epoch_ended = in_epoch == epoch_steps_ || state_.step == total_steps};
  }

  /// One step of the optimizer. Returns the loss.
  double update(const std::vector<Batch>& pieces, double rate) {
    Tensor<float> loss = full<float>(device_, {}, 0);
    for (const Batch& piece : pieces) {
      const double share = static_cast<double>(piece.images.shape()[0]) / recipe_.batch;
      loss = loss + add_gradients(*learner_, piece, share) * share;
    }
    const float gradient_norm = optimizer_->step(rate).item(), value = loss.item();
    if (std::isfinite(value) && std::isfinite(gradient_norm)) return value;
    fail(ErrorCode::diverged, "at step ", state_.step + 1, " the loss is ", value, " and its gradient's norm ", gradient_norm,
         "; the last checkpoint is untouched, and a lower rate may help");
  }

  void move_average(double keep) {
    if (averaged_.empty()) {
      learned_ = learner_->parameters();
      averaged_ = model_->parameters();
    }
    for (std::size_t i = 0; i < learned_.size(); ++i) {
      const double kept = learned_[i].kind == ParameterKind::counter ? 0 : keep;
      blend(*averaged_[i].tensor, kept, *learned_[i].tensor, 1 - kept);
    }
  }

  void end_epoch(TrainProgress& progress) {
    nlohmann::ordered_json line{{"epoch", progress.epoch}, {"step", progress.step}, {"loss", progress.loss}, {"rate", progress.rate},
                                {"seconds", state_.seconds}, {"waiting_share", progress.waiting_share}};
    if (data_.validation) {
      model_->freeze();
      const Validation& result = progress.validation.emplace(validate(*model_, device_, *data_.validation, recipe_, loader_threads_));
      line.update({{"validation_loss", result.loss}, {"validation_pixel_f1", result.pixel_f1}, {"validation_accuracy", result.accuracy}});
      learner_->feed_back(result.accuracy, result.pixel_f1);  // the model is saved as it was validated
    }
    // Without validation data the last model counts as the best, and the training loss drives the schedule.
    const double loss = progress.validation ? progress.validation->loss : progress.loss;
    state_.epochs_since_best = loss < state_.best_loss ? 0 : state_.epochs_since_best + 1;
    state_.best_loss = std::min(state_.best_loss, loss);
    if (state_.epochs_since_best == 0 || !progress.validation) {
      save_model(*model_, card_, options_.out / "model.safetensors");
    }
    if (recipe_.schedule == Schedule::plateau && state_.epochs_since_best > 0 && state_.epochs_since_best % recipe_.plateau_epochs == 0) {
      ++state_.rate_cuts;
    }
    state_.epoch_loss = 0;
    state_.log += line.dump() + '\n';
    write_file(options_.out / "metrics.jsonl", state_.log);
  }

  void save_checkpoint() { Checkpoint{*model_, *learner_}.write(checkpoint_path(), card_, *optimizer_, state_); }

  const TrainOptions options_;
  const Recipe& recipe_;
  const TrainingData data_;
  const Device device_;
  const int loader_threads_;
  const Index epoch_steps_;
  ModelCard card_;
  std::unique_ptr<Network<float>> learner_, model_;
  std::vector<Parameter<float>> learned_, averaged_;
  std::optional<AdamW<float>> optimizer_;
  RunState state_;

public:
  const Index total_steps;
};

Trainer::Trainer(const TrainOptions& options) : run_(std::make_unique<Run>(options)) {}
Trainer::~Trainer() = default;

Index Trainer::total_steps() const { return run_->total_steps; }

bool Trainer::run(const std::function<void(const TrainProgress&)>& on_step, const std::stop_token& stop) {
  return run_->run(on_step, stop);
}

}  // namespace forgery
