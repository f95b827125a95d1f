#include <nlohmann/json.hpp>

#include "support/process.hpp"
#include "support/small_dataset.hpp"
#include "support/small_model.hpp"

using namespace forgery;

namespace {

/// Two forgeries, whose maps have an F1 of 1 and of 2/3, and an authentic image.
struct EvalFolder : test::TemporaryFolder {
  EvalFolder() {
    for (const char* name : {"a.png", "b.png", "c.png", "mask.png", "maps/a.png"}) test::put_image(*this / name);
    test::put_image(*this / "maps/b.png", test::band(8, 200));
    test::put_image(*this / "maps/c.png", test::band(8, 100));
    test::put_file(*this / "manifest.csv", "image,mask\na.png,mask.png\nb.png,mask.png\nc.png,\n");
  }

  test::Finished eval(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"eval", path()});
    return test::run_command(arguments);
  }
};

}  // namespace

TEST_CASE("eval scores a folder of maps") {
  const EvalFolder folder;
  const test::Finished run =
      folder.eval({"--maps", folder / "maps", "--json", "--scores", folder / "out/scores.jsonl"});
  REQUIRE_MESSAGE(run.status == 0, run.errors);
  const auto result = nlohmann::json::parse(run.output);
  CHECK(result["pixel_f1"].get<double>() == doctest::Approx(5.0 / 6));
  CHECK(result["pooled_pixel_f1"].get<double>() == doctest::Approx(0.8));
  CHECK(result["floor_pixel_f1"].get<double>() == doctest::Approx(0.4));
  CHECK(result["image_auc"] == 1);
  CHECK(result["false_alarm_rate"] == 0);
  CHECK(result["intervals"]["pixel_f1"][1] == 1);
  CHECK(std::ranges::count(read_file(folder / "out/scores.jsonl"), '\n') == 3);
  CHECK(test::holds(folder.eval({"--maps", folder / "maps"}).output, "0.833  0.667 to 1.000"));
}

TEST_CASE("eval scores a model as it scores that model's saved maps") {
  const EvalFolder folder;
  const std::string model = test::write_small_model(folder / "model.safetensors");
  test::run_command(
      {"detect", folder / "a.png", folder / "b.png", folder / "c.png", "--model", model, "--out", folder / "own"});
  const test::Finished run = folder.eval({"--model", model, "--json", "--report", folder / "report.html"});
  REQUIRE_MESSAGE(run.status == 0, run.errors);
  const auto direct = nlohmann::json::parse(run.output);
  const auto saved = nlohmann::json::parse(folder.eval({"--json", "--maps", folder / "own"}).output);
  for (const char* key : {"pixel_f1", "pooled_pixel_accuracy"}) CHECK(direct[key] == saved[key]);
  CHECK(test::holds(read_file(folder / "report.html"), "t-SNE of 3 images"));
}

TEST_CASE("eval lists every problem before any work, and goes on with --skip-bad") {
  const EvalFolder folder;
  std::filesystem::remove(folder / "b.png");
  std::filesystem::remove(folder / "maps/c.png");
  const test::Finished stopped = folder.eval({"--maps", folder / "maps"});
  CHECK(stopped.status == 1);
  CHECK(stopped.output.empty());
  for (const char* words : {"line 3: ", "c.png: has no map", "--skip-bad"}) CHECK(test::holds(stopped.errors, words));

  const test::Finished run = folder.eval({"--maps", folder / "maps", "--skip-bad", "--json"});
  REQUIRE(run.status == 0);
  const auto result = nlohmann::json::parse(run.output);
  CHECK(result["skipped"].size() == 2);
  CHECK(result["pixel_f1"] == 1);
  CHECK(result["image_auc"].is_null());
}

TEST_CASE("eval refuses wrong usage, and overwrites no input") {
  const EvalFolder folder;
  const std::string manifest = read_file(folder / "manifest.csv");
  const std::vector<std::vector<std::string>> wrong = {{"--robustness"},
                                                       {"--model", "edge"},
                                                       {"--label", "ai"},
                                                       {"--resize", "0"},
                                                       {"--scores", folder / "manifest.csv"},
                                                       {"--report", folder / "a.png"}};
  for (std::vector<std::string> arguments : wrong) {
    CAPTURE(arguments[0]);
    arguments.insert(arguments.end(), {"--maps", folder / "maps"});
    CHECK(folder.eval(arguments).status == 2);
  }
  CHECK(read_file(folder / "manifest.csv") == manifest);
}
