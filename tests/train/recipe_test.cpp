#include <forgery/data/sampler.hpp>
#include <forgery/models/model_file.hpp>
#include <forgery/train/batch.hpp>

#include "support/tensors.hpp"
#include "train/tiny_options.hpp"

using namespace forgery;

namespace {

Batch drawn_batch(const TrainOptions& options, const Device& device, int first, int count) {
  const Sampler sampler({.examples = options.examples, .crop = 32, .rounds = 0});
  std::vector<Sample> samples(count);
  for (Sample& sample : samples) sample = sampler.draw(first++);
  return make_batch(device, samples);
}

std::unique_ptr<Network<float>> first_network(const TrainOptions& options, const Device& device) {
  NetworkConfig config = preset(options.model);
  for (const std::string& setting : options.settings) config = with_setting(config, setting);
  auto network = make_network(config, Precision::f32);
  network->initialize(device, options.seed);
  return network;
}

}  // namespace

TEST_CASE("the paper's settings give the adversarial frequencies 5, 3, 2, 1, and a strength that grows to delta") {
  const Recipe paper = paper_recipe("edge");
  REQUIRE(paper.epochs == 20);
  for (int epoch = 1; epoch <= 20; ++epoch) {
    CHECK(paper.adversarial.interval(epoch, 20) == std::array{5, 3, 2, 1}[(epoch - 1) / 5]);
  }
  CHECK(paper.adversarial.interval(1, 1) == 1);
  CHECK(paper.adversarial.max_strength(5, 20) == doctest::Approx(0.0025));
  CHECK(paper.adversarial.max_strength(20, 20) == doctest::Approx(0.01));
}

TEST_CASE("the trainer attacks when the schedule says so, with a step of the optimizer of its own") {
  const test::TemporaryFolder folder;
  TrainOptions options = test::tiny_options(folder);
  options.recipe.steps = 12;
  options.recipe.epoch_steps = 6;
  options.recipe.adversarial = {.stages = 2, .alpha = 3};
  std::string attacks;
  for (const TrainProgress& progress : test::train(options)) attacks += progress.attacked ? 'x' : '.';
  CHECK(attacks == "..x..x..x..x");
  CHECK(TensorFile(options.out / "checkpoint.safetensors").metadata().at("optimizer_steps") == "16");
}

TEST_CASE("an FGSM step raises the loss and stays within its bound") {
  const test::TemporaryFolder folder;
  const Device device = cpu_device({.threads = 1});
  for (const std::string preset : {"edge:atto", "hpunet:small"}) {
    CAPTURE(preset);
    const TrainOptions options = test::tiny_options(folder, preset);
    const auto network = first_network(options, device);
    Batch batch = drawn_batch(options, device, 0, 4);
    batch.images = clamp(batch.images * 1.5 - 0.1, 0, 1);  // so that some values are at each end of the range
    batch.images.track();
    const float loss = add_gradients(*network, batch).item();
    constexpr double strength = 0.001;
    const Tensor<float> attacked = fgsm(batch.images, batch.images.gradient(), strength);
    CHECK(network->assess(attacked, batch.targets).second.item() > loss);
    CHECK(maximum(abs(attacked - batch.images)).item() == doctest::Approx(strength).scale(0).epsilon(1e-4));
    CHECK(std::ranges::min(attacked.download()) == 0);
    CHECK(std::ranges::max(attacked.download()) == 1);
  }
}

TEST_CASE("the rate warms up, and the cosine falls from it to the final rate") {
  const Recipe paper = paper_recipe("hpunet");
  CHECK(paper.rate_at(0, 101, 0) == 2e-4);
  CHECK(paper.rate_at(25, 101, 0) / 2e-4 == doctest::Approx(0.85356));
  CHECK(paper.rate_at(100, 101, 0) == 1e-8);
  const Recipe constant{.rate = 1, .warmup_steps = 4, .schedule = Schedule::constant};
  CHECK(constant.rate_at(0, 100, 0) == 0.25);
  CHECK(constant.rate_at(50, 100, 3) == 1);
}

TEST_CASE("when validation gets worse the rate is cut every second epoch, the run stops, and the best model stays") {
  const test::TemporaryFolder folder;
  TrainOptions options = test::tiny_options(folder);
  for (const Example& example : options.examples) {  // the opposite of what it learns
    options.validation_examples.push_back({.image = example.image, .label = example.forged() ? "real" : "forged/full"});
  }
  options.recipe.steps = 200;
  options.recipe.schedule = Schedule::plateau;
  options.recipe.patience = 5;
  std::vector<double> losses, rates;
  std::vector<std::string> models;
  CHECK(Trainer(options).run([&](const TrainProgress& progress) {
    if (!progress.validation) return;
    losses.push_back(progress.validation->loss);
    rates.push_back(progress.rate);
    models.push_back(read_file(options.out / "model.safetensors"));
  }));
  const auto best = std::ranges::min_element(losses) - losses.begin();
  REQUIRE(std::ssize(losses) == best + 6);
  for (int later = 1; later <= 5; ++later) {
    CHECK(rates[best + later] / rates[best] == doctest::Approx(std::array{1.0, 1.0, 0.6, 0.6, 0.36}[later - 1]));
    CHECK((models[best + later] == models[best]));
  }
  if (best > 0) CHECK((models[best] != models[best - 1]));
}

TEST_CASE("a batch in pieces has the mean of their gradients, weighted by their sizes") {
  const test::TemporaryFolder folder;
  TrainOptions options = test::tiny_options(folder);
  options.recipe.steps = 1;
  options.recipe.batch = 7;
  options.recipe.micro_batch = 4;
  options.recipe.optimizer = {.beta1 = 0};  // which leaves the gradient in the first moment
  const double reported = test::train(options).front().loss;

  const Device device = cpu_device({.threads = 1});
  const auto network = first_network(options, device);
  const AdamW<float> buffers(*network, options.recipe.optimizer);
  const double three = add_gradients(*network, drawn_batch(options, device, 0, 3), 3.0 / 7).item();
  const double four = add_gradients(*network, drawn_batch(options, device, 3, 4), 4.0 / 7).item();
  CHECK(reported == doctest::Approx((3 * three + 4 * four) / 7));
  CHECK(test::relative_error(test::checkpoint_values(options.out, "optimizer.mean"),
                             test::values_of(buffers.gradients())) < 1e-6);
}

TEST_CASE("the loss of each network falls in a short run") {
  for (const std::string preset : {"edge:atto", "hpunet:small"}) {
    CAPTURE(preset);
    const test::TemporaryFolder folder;
    TrainOptions options = test::tiny_options(folder, preset);
    options.validation_examples = options.examples;
    options.recipe.steps = 60;
    options.recipe.epoch_steps = 30;
    const std::vector<TrainProgress> steps = test::train(options);
    CHECK(steps.back().loss < 0.7 * steps[1].loss);
    CHECK(steps.back().validation.value_or(Validation{}).pixel_f1 > 0.7);
  }
}

TEST_CASE("a recipe that cannot work is refused before anything is written") {
  const test::TemporaryFolder folder;
  const TrainOptions good = test::tiny_options(folder);
  const auto refused = [&](std::string_view words, void (*change)(Recipe&)) {
    TrainOptions options = good;
    change(options.recipe);
    test::check_error(ErrorCode::invalid_argument, words, [&] { Trainer{options}; });
    CHECK(!exists(options.out));
  };
  refused("two images", [](Recipe& recipe) { recipe.micro_batch = 1; });
  refused("two images", [](Recipe& recipe) { recipe.batch = 3, recipe.micro_batch = 2; });
  refused("multiple of 32", [](Recipe& recipe) { recipe.crop = 48; });
  refused("rate", [](Recipe& recipe) { recipe.rate = INFINITY; });
  refused("epochs", [](Recipe& recipe) { recipe.plateau_epochs = 0; });
  refused("below 1", [](Recipe& recipe) { recipe.adversarial.delta = 8; });
  refused("validation share", [](Recipe& recipe) { recipe.validation_share = 1; });
}
