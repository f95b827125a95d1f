#include "support/small_dataset.hpp"
#include "support/small_model.hpp"
#include "train_commands.hpp"

using namespace forgery;

TEST_CASE("calibrate stores its settings, info shows them, and fine-tuning drops only the fitted ones") {
  const test::TemporaryFolder folder;
  const std::string fresh = test::write_small_model(folder / "fresh.safetensors");
  const std::string calibrated = folder / "calibrated.safetensors";
  test::run_expecting(0, {FORGERY_COMMAND, "synth", test::source_path("examples/photos/original.jpg"), "--out",
                          folder / "data", "--count=8", "--size=64", "--authentic-share=0.5"});
  const test::Words calibrate{FORGERY_COMMAND, "calibrate", folder / "data", "--model",       fresh,
                              "--out",         calibrated,  "--copies=0.75", "--overview=256"};
  test::run_expecting(0, calibrate);
  CHECK(test::holds(test::run_command({calibrate.begin() + 1, calibrate.end()}).errors, "exists already"));
  const ModelCard card = read_card(TensorFile(calibrated));
  CHECK(card.calibration.copy_probability == 0.75F);
  CHECK(card.calibration.score_slope != 1);
  CHECK(card.overview_size == 256);
  CHECK(test::holds(test::run_command({"info", calibrated}).output, "calibration: on data (8 images)"));

  test::run_expecting(0, {FORGERY_COMMAND, "train", "--model", calibrated, "--data", folder / "data", "--out",
                          folder / "run", "--steps=1", "--crop=32"});
  const ModelCard tuned = read_card(TensorFile(folder / "run/model.safetensors"));
  CHECK(tuned.calibration.copy_probability == 0.75F);
  CHECK(tuned.calibration.score_slope == 1);
  CHECK(tuned.overview_size == 256);
  CHECK(!tuned.provenance.contains("calibration"));
}

TEST_CASE("bench reports its setting, and a profile whose products add up to the network's") {
  const test::Finished run = test::run_expecting(0, {FORGERY_COMMAND, "bench", "edge:atto", "--size=64", "--repeats=1",
                                                     "--precision=bf16", "--threads=1", "--profile", "--json"});
  const auto result = nlohmann::json::parse(run.output);
  CHECK(result["precision"] == "bf16");
  CHECK(result["threads"] == 1);
  CHECK(result["median_ms"] > 0);
  CHECK(result["error"] > 0);
  CHECK(result["error"] < 0.05);
  double megaflops = 0;
  for (const auto& row : result["profile"]) megaflops += row["ms"].get<double>() * row["gflops"].get<double>();
  // A 64th of the 12.8 GFLOP at 512, less the quarter that pyramid_conv saves.
  CHECK(megaflops == doctest::Approx(150).epsilon(0.15));
}
