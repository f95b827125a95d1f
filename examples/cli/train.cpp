#include <csignal>
#include <forgery/core/text.hpp>
#include <forgery/data/generated.hpp>
#include <forgery/models/model_file.hpp>
#include <forgery/train/trainer.hpp>

#include "command.hpp"
#include "dataset_options.hpp"
#include "job.hpp"
#include "terminal.hpp"

namespace forgery::cli {
namespace {

struct TrainSettings : TrainOptions {
  std::string folder, encoder_file, weights_file, recipe_name = "quick", schedule, tree_name = "auto";
  std::vector<std::string> datasets, photo_folders, generated_folders, validation_datasets, validation_folders,
      validation_generated_folders;
  DatasetFlags dataset_flags;
  bool rotate = false, forged_only = false;
  std::int64_t seed_number = 0;
  // Each of these, if given, replaces the recipe's value.
  std::optional<int> epochs, steps, epoch_steps, batch, micro_batch, crop, rounds, warmup, patience, validation_crops;
  std::optional<double> rate, final_rate, encoder_share, decay, averaging, adversarial, authentic_share,
      generated_share, validation_share;
};

volatile std::sig_atomic_t signalled = 0;

Recipe recipe_of(const TrainSettings& s) {
  Recipe recipe;
  if (s.recipe_name == "paper") {
    recipe =
        paper_recipe(architecture_of(is_preset(s.model) ? preset(s.model) : read_card(open_model(s.model)).config));
  }
  const auto replace = [](auto& value, const auto& given) { value = given.value_or(value); };
  replace(recipe.epochs, s.epochs);
  replace(recipe.steps, s.steps);
  replace(recipe.epoch_steps, s.epoch_steps);
  replace(recipe.batch, s.batch);
  replace(recipe.micro_batch, s.micro_batch);
  replace(recipe.crop, s.crop);
  replace(recipe.rounds, s.rounds);
  replace(recipe.warmup_steps, s.warmup);
  replace(recipe.patience, s.patience);
  replace(recipe.validation_crops, s.validation_crops);
  replace(recipe.rate, s.rate);
  replace(recipe.final_rate, s.final_rate);
  replace(recipe.optimizer.slow_share, s.encoder_share);
  replace(recipe.optimizer.decay, s.decay);
  replace(recipe.averaging, s.averaging);
  replace(recipe.adversarial.delta, s.adversarial);
  replace(recipe.authentic_share, s.authentic_share);
  replace(recipe.generated_share, s.generated_share);
  replace(recipe.validation_share, s.validation_share);
  if (s.forged_only) recipe.authentic_share = 0;
  recipe.rotate = recipe.rotate || s.rotate;
  recipe.optimizer.slow_prefix = "encoder.";
  if (!s.schedule.empty()) {
    recipe.schedule = s.schedule == "cosine"    ? Schedule::cosine
                      : s.schedule == "plateau" ? Schedule::plateau
                                                : Schedule::constant;
  }
  return recipe;
}

void print_epoch(const TrainProgress& progress) {
  std::printf("epoch %ld  step %ld  loss %.4f  rate %.2e  waited for data %.0f%%", static_cast<long>(progress.epoch),
              static_cast<long>(progress.step), progress.loss, progress.rate, 100 * progress.waiting_share);
  if (const auto& result = progress.validation) {
    std::printf("  validation: loss %.4f  pixel F1 %.3f  accuracy %.3f", result->loss, result->pixel_f1,
                result->accuracy);
  }
  std::puts("");
  std::fflush(stdout);
}

/// Lists the problems of the training and the validation data together, before any work.
void open_datasets(TrainSettings& s, Ranks& ranks) {
  Dataset all;
  const auto open = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      Dataset one = s.dataset_flags.open(path);
      std::ranges::move(one.examples, std::back_inserter(all.examples));
      std::ranges::move(one.skipped, std::back_inserter(all.skipped));
    }
    return std::ssize(all.examples);
  };
  const auto for_training = open(s.datasets), total = open(s.validation_datasets);
  if (ranks.is_first()) {
    s.dataset_flags.accept(all);
    if (for_training == 0 && !s.datasets.empty()) fail(ErrorCode::bad_dataset, "no entry of --data can be used");
    if (total == for_training && !s.validation_datasets.empty())
      fail(ErrorCode::bad_dataset, "no entry of --validate can be used");
  }
  ranks.broadcast("");  // the others wait for that verdict
  std::move(all.examples.begin() + for_training, all.examples.end(), std::back_inserter(s.validation_examples));
  all.examples.resize(for_training);
  s.examples = std::move(all.examples);
}

TrainOptions options_of(TrainSettings& s, const std::shared_ptr<Ranks>& ranks) {
  require(!s.datasets.empty() || !s.photo_folders.empty(), "give --data, --photos or both");
  s.recipe = recipe_of(s);
  s.out = s.folder;
  s.encoder = s.encoder_file;
  s.weights = s.weights_file;
  s.ranks = ranks;
  s.seed = s.seed_number;
  s.photos.assign(s.photo_folders.begin(), s.photo_folders.end());
  s.validation_photos.assign(s.validation_folders.begin(), s.validation_folders.end());
  s.generated = parse_generated_sources(s.generated_folders);
  s.validation_generated = parse_generated_sources(s.validation_generated_folders);
  s.label_tree = s.tree_name == "model"   ? TreeChoice::model
                 : s.tree_name == "paper" ? TreeChoice::paper
                 : s.tree_name == "data"  ? TreeChoice::data
                                          : TreeChoice::automatic;
  open_datasets(s, *ranks);
  if (s.forged_only) std::erase_if(s.examples, [](const Example& example) { return !example.forged(); });
  return std::move(static_cast<TrainOptions&>(s));
}

int run_training(TrainSettings& s) {
  const std::shared_ptr<Ranks> ranks = join_job(s.device);
  Trainer trainer(options_of(s, ranks));
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { signalled = 1; });
  std::stop_source stop;
  ProgressBar bar("steps", trainer.total_steps());
  const auto show = [&](const TrainProgress& progress) {
    if (signalled != 0) stop.request_stop();
    if (!ranks->is_first()) return;
    bar.update(progress.step, "loss " + std::to_string(progress.loss));
    if (!progress.epoch_ended) return;
    bar.clear();
    print_epoch(progress);
  };
  const bool finished = trainer.run(show, stop.get_token());
  bar.clear();
  if (!ranks->is_first()) return exit_done;
  if (!finished) {
    std::fputs("forgery: stopped with a checkpoint; add --resume to the same command to go on\n", stderr);
    return exit_input_failed;
  }
  std::printf("wrote %s\n", visible_text((std::filesystem::path(s.folder) / "model.safetensors").string()).c_str());
  return exit_done;
}

}  // namespace

Command train_command() {
  const auto s = std::make_shared<TrainSettings>();
  std::vector<Option> options{
      {"--model", &s->model, "A preset to start afresh; a bundled model's name or a model file to fine-tune", true},
      {"--out", &s->folder, "The folder for the model, the checkpoint, the metrics and a page of curves", true},
      {"--data", &s->datasets, "A labelled dataset; may be repeated"},
      {"--photos", &s->photo_folders, "A folder of photos to synthesize forgeries from; may be repeated"},
      {"--generated", &s->generated_folders,
       "LABEL=DIR: generated images to go with --photos, as in diffusion/glide=DIR; may be repeated"},
      {"--label-tree",
       &s->tree_name,
       "HPUNet's classes; auto keeps the model's if it has the data's labels",
       false,
       0,
       {"auto", "model", "paper", "data"}},
      {"--resume", &s->resume, "Go on from the checkpoint in --out"},
      {"--set", &s->settings, "Change the preset, as in noise_width=16"},
      {"--encoder", &s->encoder_file, "Public ConvNeXt weights (safetensors) for the encoder to start from"},
      {"--weights", &s->weights_file, "A PyTorch state_dict (safetensors) for the whole preset to start from"},
      {"--validate", &s->validation_datasets, "A labelled dataset to validate on after each epoch"},
      {"--validate-photos", &s->validation_folders, "Photos to synthesize validation forgeries from"},
      {"--validate-generated", &s->validation_generated_folders, "LABEL=DIR: generated images to go with those photos"},
      {"--validation-share", &s->validation_share, "The share of --data to validate on when neither is given"},
      {"--validation-crops", &s->validation_crops, "How many crops to validate on; 0 takes one of each image"},
      {"--recipe", &s->recipe_name, "The settings that the flags below change", false, 0, {"quick", "paper"}},
      {"--epochs", &s->epochs, "Passes over the data", false, 1},
      {"--steps", &s->steps, "The run's length, instead of --epochs", false, 1},
      {"--epoch-steps", &s->epoch_steps, "An epoch's length, instead of one pass", false, 1},
      {"--batch", &s->batch, "Crops per step, on all ranks together", false, 2},
      {"--micro-batch", &s->micro_batch, "The most crops in a rank's memory at a time", false, 1},
      {"--crop", &s->crop, "A crop's side, a multiple of 32", false, 32},
      {"--rounds", &s->rounds, "The most rounds of forging in one sample"},
      {"--rotate", &s->rotate, "Give the crops of --data random quarter turns"},
      {"--forged-only", &s->forged_only, "Train on no authentic image, as in the first paper's ablation"},
      {"--authentic-share", &s->authentic_share, "The share of samples from --photos that stay authentic"},
      {"--generated-share", &s->generated_share, "The share of their forgeries that use --generated"},
      {"--rate", &s->rate, "The learning rate"},
      {"--final-rate", &s->final_rate, "Where the cosine schedule ends"},
      {"--encoder-share", &s->encoder_share, "The encoder's share of that rate"},
      {"--warmup", &s->warmup, "Steps over which the rate rises"},
      {"--schedule", &s->schedule, "How the rate falls", false, 0, {"cosine", "plateau", "constant"}},
      {"--decay", &s->decay, "AdamW's weight decay"},
      {"--averaging", &s->averaging, "The decay of the weights' moving average; 0 keeps the last weights"},
      {"--adversarial", &s->adversarial, "The greatest strength of FGSM steps; 0 turns them off"},
      {"--patience", &s->patience, "Stop after this many epochs without a better validation loss"},
      {"--checkpoint-seconds", &s->checkpoint_seconds, "The time between checkpoints"},
      {"--seed", &s->seed_number, "Decides the first weights and the samples"},
      {"--loader-threads", &s->loader_threads, "Threads that prepare samples; 0 takes half the cores"},
  };
  s->dataset_flags.add_to(options);
  add_compute_options(options, *s);
  return {"train", "Train or fine-tune a model", options, [s] { return run_training(*s); }};
}

}  // namespace forgery::cli
