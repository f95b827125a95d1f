#include <csignal>
#include <forgery/core/text.hpp>
#include <forgery/data/dataset.hpp>
#include <forgery/data/generated.hpp>
#include <forgery/models/model_file.hpp>
#include <forgery/train/trainer.hpp>

#include "command.hpp"
#include "terminal.hpp"

namespace forgery::cli {
namespace {

struct TrainSettings : TrainOptions {
  std::string folder, encoder_file, recipe_name = "quick", schedule, tree_name = "auto";
  std::vector<std::string> datasets, photo_folders, generated_folders, validation_datasets, validation_folders, validation_generated_folders;
  std::int64_t seed_number = 0;
  // Each of these, if given, replaces the recipe's value.
  std::optional<int> epochs, steps, epoch_steps, batch, micro_batch, crop, rounds, warmup, patience, validation_crops;
  std::optional<double> rate, encoder_share, decay, averaging, adversarial, authentic_share, generated_share, validation_share;
};

volatile std::sig_atomic_t interrupted = 0;

Recipe recipe_of(const TrainSettings& s) {
  Recipe recipe;
  if (s.recipe_name == "paper") {
    recipe = paper_recipe(architecture_of(is_preset(s.model) ? preset(s.model) : read_card(open_model(s.model)).config));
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
  replace(recipe.optimizer.slow_share, s.encoder_share);
  replace(recipe.optimizer.decay, s.decay);
  replace(recipe.averaging, s.averaging);
  replace(recipe.adversarial.delta, s.adversarial);
  replace(recipe.authentic_share, s.authentic_share);
  replace(recipe.generated_share, s.generated_share);
  replace(recipe.validation_share, s.validation_share);
  recipe.optimizer.slow_prefix = "encoder.";
  if (!s.schedule.empty()) {
    recipe.schedule = s.schedule == "cosine" ? Schedule::cosine : s.schedule == "plateau" ? Schedule::plateau : Schedule::constant;
  }
  return recipe;
}

std::vector<Example> examples_of(const std::vector<std::string>& datasets) {
  std::vector<Example> examples;
  for (const std::string& path : datasets) std::ranges::move(open_dataset(path).examples, std::back_inserter(examples));
  return examples;
}

void print_epoch(const TrainProgress& progress) {
  std::printf("epoch %ld  step %ld  loss %.4f  rate %.2e  waited for data %.0f%%", static_cast<long>(progress.epoch),
              static_cast<long>(progress.step), progress.loss, progress.rate, 100 * progress.waiting_share);
  if (const auto& result = progress.validation) {
    std::printf("  validation: loss %.4f  pixel F1 %.3f  accuracy %.3f", result->loss, result->pixel_f1, result->accuracy);
  }
  std::puts("");
  std::fflush(stdout);
}

int run_training(TrainSettings& s) {
  require(!s.datasets.empty() || !s.photo_folders.empty(), "give --data, --photos or both");
  s.recipe = recipe_of(s);
  s.out = s.folder;
  s.encoder = s.encoder_file;
  s.seed = s.seed_number;
  s.photos.assign(s.photo_folders.begin(), s.photo_folders.end());
  s.validation_photos.assign(s.validation_folders.begin(), s.validation_folders.end());
  s.generated = parse_generated_sources(s.generated_folders);
  s.validation_generated = parse_generated_sources(s.validation_generated_folders);
  s.label_tree = s.tree_name == "model"   ? TreeChoice::model
                 : s.tree_name == "paper" ? TreeChoice::paper
                 : s.tree_name == "data"  ? TreeChoice::data
                                          : TreeChoice::automatic;
  s.examples = examples_of(s.datasets);
  s.validation_examples = examples_of(s.validation_datasets);

  Trainer trainer(s);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = 1; });
  std::stop_source stop;
  ProgressBar bar("steps", trainer.total_steps());
  const auto show = [&](const TrainProgress& progress) {
    if (interrupted != 0) stop.request_stop();
    bar.update(progress.step, "loss " + std::to_string(progress.loss));
    if (!progress.epoch_ended) return;
    bar.clear();
    print_epoch(progress);
  };
  const bool finished = trainer.run(show, stop.get_token());
  bar.clear();
  if (!finished) fail(ErrorCode::cancelled, "stopped with a checkpoint; add --resume to the same command to go on");
  std::printf("wrote %s\n", visible_text((s.out / "model.safetensors").string()).c_str());
  return exit_done;
}

}  // namespace

Command train_command() {
  const auto s = std::make_shared<TrainSettings>();
  std::vector<Option> options{
      {"--model", &s->model, "A preset to start afresh; a bundled model's name or a model file to fine-tune", true},
      {"--out", &s->folder, "The folder for the model, the checkpoint and the metrics", true},
      {"--data", &s->datasets, "A labelled dataset; may be repeated"},
      {"--photos", &s->photo_folders, "A folder of photos to synthesize forgeries from; may be repeated"},
      {"--generated", &s->generated_folders, "LABEL=DIR: generated images to go with --photos, as in diffusion/glide=DIR; may be repeated"},
      {"--label-tree", &s->tree_name, "HPUNet's classes; auto keeps the model's if it has the data's labels", false, 0, {"auto", "model", "paper", "data"}},
      {"--resume", &s->resume, "Go on from the checkpoint in --out"},
      {"--set", &s->settings, "Change the preset, as in noise_width=16"},
      {"--encoder", &s->encoder_file, "Public ConvNeXt weights (safetensors) for the encoder to start from"},
      {"--validate", &s->validation_datasets, "A labelled dataset to validate on after each epoch"},
      {"--validate-photos", &s->validation_folders, "Photos to synthesize validation forgeries from"},
      {"--validate-generated", &s->validation_generated_folders, "LABEL=DIR: generated images to go with those photos"},
      {"--validation-share", &s->validation_share, "The share of --data to validate on when neither is given"},
      {"--validation-crops", &s->validation_crops, "How many crops to validate on", false, 1},
      {"--recipe", &s->recipe_name, "The settings that the flags below change", false, 0, {"quick", "paper"}},
      {"--epochs", &s->epochs, "Passes over the data", false, 1},
      {"--steps", &s->steps, "The run's length, instead of --epochs", false, 1},
      {"--epoch-steps", &s->epoch_steps, "An epoch's length, instead of one pass", false, 1},
      {"--batch", &s->batch, "Crops per step", false, 2},
      {"--micro-batch", &s->micro_batch, "The most crops in memory at a time", false, 2},
      {"--crop", &s->crop, "A crop's side, a multiple of 32", false, 32},
      {"--rounds", &s->rounds, "The most rounds of forging in one sample"},
      {"--authentic-share", &s->authentic_share, "The share of samples from --photos that stay authentic"},
      {"--generated-share", &s->generated_share, "The share of their forgeries that use --generated"},
      {"--rate", &s->rate, "The learning rate"},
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
  add_compute_options(options, *s);
  return {"train", "Train or fine-tune a model", options, [s] { return run_training(*s); }};
}

}  // namespace forgery::cli
