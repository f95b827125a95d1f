#include <chrono>
#include <forgery/backend/devices.hpp>
#include <forgery/core/files.hpp>
#include <forgery/data/loader.hpp>
#include <forgery/train/batch.hpp>
#include <forgery/train/trainer.hpp>

#include "core/thread_pool.hpp"
#include "train/batch_plan.hpp"
#include "train/checkpoint.hpp"
#include "train/run_folder.hpp"
#include "train/run_log.hpp"
#include "train/run_page.hpp"
#include "train/run_settings.hpp"
#include "train/starting_point.hpp"
#include "train/validation.hpp"

namespace forgery {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

}  // namespace

/// Every rank holds the same weights and state, and takes the same decisions. Only the first has the folder.
class Trainer::Run {
public:
  explicit Run(TrainOptions options)
      : options_(std::move(options)),
        recipe_(options_.recipe),
        ranks_(*options_.ranks),
        plan_(recipe_, ranks_),
        data_(TrainingData::take_from(options_)),
        device_(open_device(options_.device, options_.threads)),
        loader_threads_(options_.loader_threads > 0 ? options_.loader_threads : std::max(1, available_cores() / 2)),
        epoch_steps_(recipe_.epoch_steps > 0 ? recipe_.epoch_steps
                                             : (static_cast<Index>(data_.training.size()) - 1) / recipe_.batch + 1),
        card_(planned_card(options_, data_)),
        learner_(make_network(card_.config, resolve(options_.precision, *device_))),
        model_(make_network(card_.config, resolve(options_.precision, *device_))) {
    state_.data_order = fixed_settings(options_, data_, epoch_steps_);
    const std::string changes = changed_settings(ranks_.broadcast(state_.data_order), state_.data_order);
    require(changes.empty(), "rank ", ranks_.rank(), " disagrees with the first, which has ", changes);
    if (ranks_.is_first()) folder_.emplace(options_.out, options_.resume);
    const std::string name = (options_.out / "checkpoint.safetensors").string();
    const bool resuming = !ranks_.broadcast(folder_ && exists(folder_->checkpoint()) ? "resume" : "").empty();
    resuming ? resume(TensorFile(name, ranks_.broadcast(folder_ ? read_file(folder_->checkpoint()) : ""))) : begin();
  }

  Index total_steps() const { return recipe_.steps > 0 ? recipe_.steps : recipe_.epochs * epoch_steps_; }

  bool run(const std::function<void(const TrainProgress&)>& on_step, const std::stop_token& stop) {
    require(!half_done_, "a step of this trainer has failed; resume from the checkpoint with a new one");
    Loader loader([&](std::uint64_t index) { return data_.training.draw(plan_.stream_index(index)); },
                  state_.step * plan_.samples_per_step(), loader_threads_, 3 * plan_.samples_per_step());
    const Clock::time_point started = Clock::now();
    const double earlier_seconds = state_.seconds;
    Clock::time_point saved = started;
    while (!finished() && !on_any_rank(stop.stop_requested())) {
      std::vector<Batch> pieces = next_batch(loader);
      half_done_ = true;
      TrainProgress progress = step(pieces);
      progress.waiting_share = loader.seconds_waited() / seconds_since(started);
      state_.seconds = earlier_seconds + seconds_since(started);
      if (progress.epoch_ended) end_epoch(progress);
      if (progress.epoch_ended || seconds_since(saved) >= options_.checkpoint_seconds) {
        save_checkpoint();
        saved = Clock::now();
      }
      // After the checkpoint, from which resume() can write them again.
      if (progress.epoch_ended) write_results(true);
      half_done_ = false;
      if (on_step) on_step(progress);
    }
    if (!finished()) save_checkpoint();
    return finished();
  }

private:
  bool finished() const {
    return state_.step >= total_steps() || (recipe_.patience > 0 && state_.epochs_since_best >= recipe_.patience);
  }

  bool on_any_rank(bool condition) {
    if (ranks_.size() == 1) return condition;
    const Tensor<float> votes = full<float>(device_, {}, condition ? 1 : 0);
    ranks_.add_up(votes);
    return votes.item() > 0;
  }

  void begin() {
    const std::string line = "from " + set_first_weights(*learner_, options_, device_) + ", on " + data_.description;
    // Each run that a model has been through adds a line of its own.
    for (int run = 1; !card_.provenance.emplace("run " + std::to_string(run), line).second;) ++run;
    model_->initialize(device_);
    optimizer_.emplace(*learner_, recipe_.optimizer);
    move_average(0);
  }

  void resume(const TensorFile& file) {
    const ModelCard card = read_card(file);
    require(card.config == card_.config, file.name(), " holds another network: ", to_json(card.config));
    card_ = card;
    Checkpoint{*model_, *learner_}.read_weights(file, device_);
    optimizer_.emplace(*learner_, recipe_.optimizer);
    const RunState state = Checkpoint::read_progress(file, *optimizer_);
    const std::string changes = changed_settings(state.data_order, state_.data_order);
    require(changes.empty(), file.name(), " was trained with ", changes,
            ". To change that, fine-tune the checkpoint into another folder");
    const std::vector<TrainProgress> epochs = logged_epochs(state.log);
    const bool at_epoch_end = !epochs.empty() && epochs.back().step == state.step;
    require(state.step < total_steps() || (state.step == total_steps() && at_epoch_end), file.name(),
            " is already at step ", state.step, ", so the run must be longer than that");
    state_ = state;
    write_results(at_epoch_end);
  }

  std::vector<Batch> next_batch(Loader& loader) try {
    std::vector<Batch> pieces;
    for (const BatchPlan::Piece& piece : plan_.pieces()) {
      std::vector<Sample> samples(piece.own);
      for (Sample& sample : samples) sample = loader.next();
      pieces.push_back(make_batch(device_, samples));
    }
    return pieces;
  } catch (const Error&) {
    if (state_.step > 0) save_checkpoint();  // a damaged image need not cost the steps before it
    throw;
  }

  TrainProgress step(std::vector<Batch>& pieces) {
    const Index epoch = state_.step / epoch_steps_ + 1, epochs = (total_steps() - 1) / epoch_steps_ + 1;
    const Index in_epoch = state_.step % epoch_steps_ + 1;
    const double rate = recipe_.rate_at(state_.step, total_steps(), state_.rate_cuts);
    const AdversarialSchedule& schedule = recipe_.adversarial;
    const bool attack = schedule.delta > 0 && ++state_.ordinary_steps >= schedule.interval(epoch, epochs);
    if (attack) {
      for (Batch& piece : pieces) piece.images.track();
    }
    state_.epoch_loss = (in_epoch > 1 ? state_.epoch_loss : 0) + update(pieces, rate);
    if (attack) {  // with the input gradients that the ordinary step has just found
      const double strength = Random(~options_.seed, state_.step).uniform(0, schedule.max_strength(epoch, epochs));
      for (Batch& piece : pieces) piece.images = fgsm(piece.images, piece.images.gradient(), strength);
      update(pieces, rate);
      state_.ordinary_steps = 0;
    }
    ++state_.step;
    // Early on, the average reaches back over only the last tenth of the run.
    move_average(std::min(recipe_.averaging, static_cast<double>(state_.step) / static_cast<double>(state_.step + 10)));
    return {.step = state_.step,
            .total_steps = total_steps(),
            .epoch = epoch,
            .loss = state_.epoch_loss / static_cast<double>(in_epoch),
            .rate = rate,
            .attacked = attack,
            .epoch_ended = in_epoch == epoch_steps_ || state_.step == total_steps()};
  }

  /// One step of the optimizer. Returns the loss.
  double update(const std::vector<Batch>& pieces, double rate) {
    Tensor<float> loss = full<float>(device_, {}, 0);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const auto [size, own] = plan_.pieces()[i];
      const JoinedBatch joined(ranks_, static_cast<double>(own) / size);
      const double share = static_cast<double>(size) / recipe_.batch;
      const Tensor<float> part = ranks_.size() == 1 ? gradients_.add(*learner_, pieces[i], share)
                                                    : add_gradients(*learner_, pieces[i], share);  // sums over ranks
      loss = loss + part * share;
    }
    ranks_.add_up(optimizer_->gradients());
    const float gradient_norm = optimizer_->step(rate).item(), value = loss.item();
    if (std::isfinite(value) && std::isfinite(gradient_norm)) return value;
    diverged("the loss is ", value, " and its gradient's norm ", gradient_norm, " at step ", state_.step + 1);
  }

  template <class... Parts>
  [[noreturn]] static void diverged(const Parts&... cause) {
    fail(ErrorCode::diverged, cause..., "; the last checkpoint is untouched, and a lower rate may help");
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
    double loss = progress.loss;  // which drives the schedule when there is no validation data
    if (data_.validation) {
      model_->freeze();
      const Validation result = validate(*model_, device_, *data_.validation, recipe_, loader_threads_, ranks_);
      if (!std::isfinite(result.loss)) diverged("the validation loss is ", result.loss, " after step ", state_.step);
      learner_->feed_back(result.accuracy, result.pixel_f1);  // the model is saved as it was validated
      progress.validation = result;
      loss = result.loss;
    }
    state_.epochs_since_best = loss < state_.best_loss ? 0 : state_.epochs_since_best + 1;
    state_.best_loss = std::min(state_.best_loss, loss);
    const bool stalled = state_.epochs_since_best > 0 && state_.epochs_since_best % recipe_.plateau_epochs == 0;
    if (recipe_.schedule == Schedule::plateau && stalled) ++state_.rate_cuts;
    state_.log += log_line(progress, state_.seconds);
  }

  void save_checkpoint() {
    if (folder_) Checkpoint{*model_, *learner_}.write(folder_->checkpoint(), card_, *optimizer_, state_);
  }

  void write_results(bool at_epoch_end) {
    if (!folder_) return;
    // Without validation data, the last model counts as the best.
    if (at_epoch_end && (state_.epochs_since_best == 0 || !data_.validation))
      save_model(*model_, card_, folder_->model());
    write_file(folder_->metrics(), state_.log);
    if (!at_epoch_end) return;
    model_->freeze();
    const Sampler& shown = data_.validation ? *data_.validation : data_.training;
    write_file(folder_->page(),
               run_page("Training " + options_.model, logged_epochs(state_.log), *model_, device_, shown));
  }

  TrainOptions options_;
  const Recipe& recipe_;
  Ranks& ranks_;
  const BatchPlan plan_;
  const TrainingData data_;
  const Device device_;
  const int loader_threads_;
  const Index epoch_steps_;
  ModelCard card_;
  const std::unique_ptr<Network<float>> learner_, model_;
  std::optional<RunFolder> folder_;
  std::vector<Parameter<float>> learned_, averaged_;
  std::optional<AdamW<float>> optimizer_;
  RepeatedGradients gradients_;
  RunState state_;
  bool half_done_ = false;
};

Trainer::Trainer(TrainOptions options) {
  check_recipe(options.recipe);
  if (!options.ranks) options.ranks = std::make_shared<SingleRank>();
  run_ = std::make_unique<Run>(std::move(options));
}

Trainer::~Trainer() = default;

Index Trainer::total_steps() const { return run_->total_steps(); }

bool Trainer::run(const std::function<void(const TrainProgress&)>& on_step, const std::stop_token& stop) {
  return run_->run(on_step, stop);
}

}  // namespace forgery
