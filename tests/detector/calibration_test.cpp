#include <forgery/core/files.hpp>
#include <forgery/data/sampler.hpp>
#include <forgery/eval/calibration.hpp>

#include "support/checks.hpp"
#include "support/small_model.hpp"

using namespace forgery;

TEST_CASE("calibration holds false alarms to their share, and needs both classes") {
  const test::TemporaryFolder folder;
  const Sampler sampler(
      {.photos = {test::source_path("examples/photos/original.jpg")}, .crop = 64, .authentic_share = 0.6});
  std::vector<Example> examples;
  for (int i = 0; i < 40; ++i) {
    const Sample sample = sampler.draw(i);
    Example& example = examples.emplace_back(Example{folder / (std::to_string(i) + ".png"), {}, sample.label});
    write_file(example.image, encode_png(sample.image));
    if (example.forged())
      write_file(example.mask = folder / (std::to_string(i) + "-mask.png"), encode_png(sample.mask));
  }
  const TensorFile file = open_model("edge");
  ModelCard card = read_card(file);
  card.calibration = calibrate({.threads = 1}, {examples}, {.false_alarms = 0.1, .doubts = 0.5});
  card.calibration.copy_probability = 0;
  save_model(*load_network(file, cpu_device(), Precision::f32), card, folder / "calibrated");

  const Detector detector({.model = folder / "calibrated", .threads = 1});
  std::array<double, 2> images{}, alarms{};
  for (const Example& example : examples) {
    ++images[example.forged()];
    alarms[example.forged()] += detector.detect(load_image(example.image)).verdict == Verdict::forged;
  }
  CHECK(alarms[0] <= 0.1 * images[0]);
  CHECK(alarms[1] > 0.1 * images[1]);

  std::erase_if(examples, [](const Example& example) { return example.forged(); });
  test::check_error(ErrorCode::bad_dataset, "both forged and authentic", [&] { calibrate({}, {examples}); });
}
