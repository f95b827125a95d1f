#include <forgery/detector.hpp>
#include <forgery/models/model_file.hpp>
#include <forgery/train/trainer.hpp>

#include "synthesis/photos.hpp"

using namespace forgery;

namespace {

/// A tiny HPUNet on dark "real" pictures and bright ones with `label`.
TrainOptions tiny_hpunet(const test::TemporaryFolder& folder, const std::string& label, const std::string& out) {
  TrainOptions options{.model = "hpunet:small", .settings = {"width=4"}, .out = folder / out, .threads = 1};
  for (int i = 0; i < 4; ++i) {
    Image image = test::textured_photo(32, 32, i);
    for (std::uint8_t& value : image.samples()) value = value / 4 + (i % 2) * 180;
    options.examples.push_back(
        {.image = test::save_png(folder / (std::to_string(i) + ".png"), image), .label = i % 2 == 1 ? label : "real"});
  }
  options.recipe = {.steps = 1, .batch = 4, .crop = 32, .rate = 1e-2, .warmup_steps = 0, .validation_crops = 4};
  return options;
}

std::vector<std::string> trained_leaves(const TrainOptions& options) {
  Trainer(options).run();
  return std::get<HpuConfig>(read_card(TensorFile(options.out / "model.safetensors")).config).labels;
}

}  // namespace

TEST_CASE("HPUNet keeps the paper's tree for the paper's labels, and otherwise learns the data's") {
  const test::TemporaryFolder folder;
  CHECK(trained_leaves(tiny_hpunet(folder, "forged/full/gan/biggan", "a")) == paper_labels());
  CHECK(trained_leaves(tiny_hpunet(folder, "forged/full/gan/own", "b")) ==
        std::vector<std::string>{"forged/full/gan/own"});
  TrainOptions options = tiny_hpunet(folder, "forged/full/gan/own", "c");
  options.label_tree = TreeChoice::paper;
  CHECK(trained_leaves(options) == paper_labels());
  test::check_error(ErrorCode::invalid_argument, "more than 4 levels",
                    [&] { Trainer(tiny_hpunet(folder, "forged/a/b/c/d", "d")); });
  test::check_error(ErrorCode::invalid_argument, "UTF-8", [&] { Trainer(tiny_hpunet(folder, "forged/\xe9", "d")); });

  // Fine-tuning on other labels keeps all weights but the heads of the levels that change.
  options = tiny_hpunet(folder, "forged/full/new", "e");
  options.model = folder / "a/model.safetensors";
  options.settings.clear();
  options.recipe.rate = 1e-9;
  CHECK(trained_leaves(options) == std::vector<std::string>{"forged/full/new"});
  const auto head = [&](const char* file) {
    return TensorFile(folder / file).values<float>("levels.0.detect.weight", {2, 64});
  };
  CHECK(head("a/model.safetensors") == head("e/model.safetensors"));
}

TEST_CASE("a trained HPUNet feeds its threshold back, and labels images of any size along one path") {
  const test::TemporaryFolder folder;
  TrainOptions options = tiny_hpunet(folder, "forged/full/gan/biggan", "run");
  options.validation_examples = options.examples;
  options.recipe.steps = 60;
  options.recipe.epoch_steps = 20;
  Validation last;
  Trainer(options).run([&](const TrainProgress& progress) { last = progress.validation.value_or(last); });
  REQUIRE(last.accuracy == 1);
  const TensorFile checkpoint(options.out / "checkpoint.safetensors");
  const float threshold = checkpoint.values<float>("learner.context.attention.threshold", {}).front();
  CHECK(threshold > 0.5F);
  CHECK(threshold == doctest::Approx(std::min((last.accuracy + last.pixel_f1) / 2, 0.95)));

  const Detector detector({.model = options.out / "model.safetensors", .threads = 1});
  CHECK(detector.detect(load_image(folder / "0.png")).labels.back().name == "real");
  CHECK(detector.detect(load_image(folder / "1.png")).labels.back().name == "forged/full/gan/biggan");
  for (const Image& image : {Image(1, 1), test::textured_photo(700, 37, 5)}) {
    const Detection found = detector.detect(image);
    REQUIRE(found.labels.size() == 4);
    CHECK(found.map.width() == image.width());
    CHECK((found.labels[0].name == "forged") == (found.score >= 0.5F));
    for (int level = 1; level < 4; ++level) {
      CHECK(found.labels[level].name.starts_with(found.labels[level - 1].name));
      CHECK(found.labels[level].probability <= found.labels[level - 1].probability);
    }
  }
}
