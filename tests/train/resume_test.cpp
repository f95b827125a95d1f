#include <sys/resource.h>

#include <csignal>
#include <forgery/models/model_file.hpp>
#include <forgery/models/weights.hpp>

#include "support/tensors.hpp"
#include "train/tiny_options.hpp"

using namespace forgery;

namespace {

/// While it lives, files cannot grow past a size, as on a full disk.
class FileSizeLimit {
public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

private:
  void (*handler_)(int);
  rlimit before_{};
};

/// Trains without a break into a folder beside `options.out`.
std::filesystem::path unbroken_run(TrainOptions options) {
  options.out += "-unbroken";
  test::train(options);
  return options.out;
}

}  // namespace

TEST_CASE("a run that is stopped after any step resumes, and ends bit for bit as an unbroken one") {
  for (const std::string preset : {"edge:atto", "hpunet:small"}) {
    CAPTURE(preset);
    const test::TemporaryFolder folder;
    TrainOptions options = test::tiny_options(folder, preset);
    options.precision = preset == "edge:atto" ? Precision::bf16 : Precision::f32;
    options.recipe.rounds = 2;
    options.recipe.validation_share = 0.25;
    options.recipe.adversarial = {.alpha = 3};
    options.resume = true;
    const std::filesystem::path unbroken = unbroken_run(options);
    test::train(options, 1);
    test::train(options, 2);
    // As if it had been killed between the first epoch's checkpoint and its other files.
    for (const char* name : {"model.safetensors", "metrics.jsonl", "progress.html"}) {
      const std::string written = read_file(options.out / name);
      remove(options.out / name);
      const Trainer resumed(options);
      CHECK((read_file(options.out / name) == written));
    }
    for (int step = 3; step < 6; ++step) CHECK(test::train(options, step).size() == 1);
    test::train(options);
    CHECK(test::same_run(options.out, unbroken));
    CHECK(std::ranges::count(read_file(options.out / "metrics.jsonl"), '\n') == 3);
    CHECK(test::train(options).empty());
  }
}

TEST_CASE("a failure spares the last checkpoint") {
  const test::TemporaryFolder folder;
  TrainOptions options = test::tiny_options(folder);
  options.resume = true;
  options.recipe.epoch_steps = 3;
  const std::filesystem::path unbroken = unbroken_run(options), checkpoint = options.out / "checkpoint.safetensors";
  test::train(options, 3);
  const std::string before = read_file(checkpoint);

  SUBCASE("a full disk") {
    Trainer trainer(options);
    test::check_error(ErrorCode::io, "cannot write", [&] {
      const FileSizeLimit limit(before.size() / 2);
      trainer.run();
    });
    CHECK((read_file(checkpoint) == before));
    CHECK(!exists(options.out / "checkpoint.safetensors.partial"));
  }
  SUBCASE("a loss that is not finite") {
    TrainOptions reckless = options;
    reckless.recipe.rate = 1e30;
    Trainer trainer(reckless);
    test::check_error(ErrorCode::diverged, "at step 5", [&] { trainer.run(); });
    test::check_error(ErrorCode::invalid_argument, "has failed", [&] { trainer.run(); });
    CHECK((read_file(checkpoint) == before));
  }
  SUBCASE("an image that has gone bad") {
    const std::filesystem::path image = options.examples.front().image;
    write_file(image, read_file(image).substr(0, 100));
    test::check_error(ErrorCode::bad_image, "0.png", [&] { Trainer(options).run(); });
    test::write_tiny_dataset(folder / "data");
  }
  test::train(options);
  CHECK(test::same_run(options.out, unbroken));
}

TEST_CASE("a run is overwritten neither unasked nor by a second trainer") {
  const test::TemporaryFolder folder;
  TrainOptions options = test::tiny_options(folder);
  const auto refused = [&](std::string_view words) {
    test::check_error(ErrorCode::invalid_argument, words, [&] { Trainer{options}; });
  };
  {
    Trainer first(options);
    refused("in use by another run");
    first.run();
  }
  refused("already holds a run");
  options.resume = true;
  remove(options.out / "checkpoint.safetensors");
  refused("no checkpoint to resume");
}

TEST_CASE("a resumed run may change its length and rates, but not its samples or network") {
  const test::TemporaryFolder folder;
  TrainOptions options = test::tiny_options(folder);
  options.resume = true;
  options.recipe.schedule = Schedule::constant;
  options.recipe.steps = 3;
  test::train(options);
  const auto refused = [&](std::string_view words, void (*change)(TrainOptions&)) {
    TrainOptions changed = options;
    change(changed);
    test::check_error(ErrorCode::invalid_argument, words, [&] { Trainer{changed}; });
  };
  refused("seed 0, not 1", [](TrainOptions& o) { o.seed = 1; });
  refused("batch 4, not 2", [](TrainOptions& o) { o.recipe.batch = 2; });
  refused("rotate false, not true", [](TrainOptions& o) { o.recipe.rotate = true; });
  refused("image_list", [](TrainOptions& o) { std::swap(o.examples[0], o.examples[1]); });
  refused("validation_images 0, not 8", [](TrainOptions& o) { o.validation_examples = o.examples; });
  refused("decay_vectors", [](TrainOptions& o) { o.recipe.optimizer.decay_vectors = true; });
  refused("another network", [](TrainOptions& o) { o.settings.emplace_back("edge_loss=0"); });
  refused("already at step 3", [](TrainOptions& o) { o.recipe.steps = 2; });

  options.recipe.steps = 6;
  const double extended_loss = test::train(options).front().loss;
  options.out = folder / "long";
  CHECK(extended_loss == test::train(options)[3].loss);
  CHECK(test::same_run(folder / "run", folder / "long"));
  options.recipe.steps = 7;
  options.recipe.rate = 1e-3;
  CHECK(test::train(options).front().rate == 1e-3);
}

TEST_CASE("a run starts from a model, a plain state_dict or an encoder, if their layers fit") {
  const test::TemporaryFolder folder;
  TrainOptions options = test::tiny_options(folder);
  test::train(options);
  const TensorFile checkpoint(options.out / "checkpoint.safetensors");
  TensorFileWriter plain;
  save_weights(*load_network(checkpoint, cpu_device(), Precision::f32), plain);
  write_file(folder / "plain.safetensors", plain.bytes());
  options.out = folder / "next";
  options.recipe.rate = 1e-12;
  const auto starts_with = [&](const std::string& tensor, const TensorFile& file, const std::string& stored) {
    test::train(options);
    const std::vector<double> expected = file.values<double>(stored, file.entries().at(stored).shape);
    CHECK(test::relative_error(test::checkpoint_values(options.out, "learner." + tensor), expected) < 1e-6);
  };

  SUBCASE("a model") {
    options.model = checkpoint.name();
    for (const std::string setting : {"depths=[1,1,2,1]", "noise_width=0", "decoder_width=4"}) {
      options.settings = {setting};
      test::check_error(ErrorCode::invalid_argument, "not its layers", [&] { Trainer{options}; });
    }
    options.settings = {"edge_loss=0"};
    starts_with("score.weight", checkpoint, "score.weight");
  }
  SUBCASE("a state_dict") {
    options.weights = folder / "plain.safetensors";
    options.settings.emplace_back("noise_width=0");
    test::check_error(ErrorCode::bad_model, "no place for", [&] { Trainer{options}; });
    options.settings.pop_back();
    starts_with("score.weight", checkpoint, "score.weight");
  }
  SUBCASE("an encoder") {
    options.encoder = test::source_path("tests/fixtures/convnext/timm-v2.safetensors");
    options.settings.emplace_back("depths=[1,1,2,1]");
    starts_with("encoder.stem.0.weight", TensorFile(options.encoder), "stem.0.weight");
  }
}
