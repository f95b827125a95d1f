#include <csignal>
#include <forgery/models/weights.hpp>

#include "cli/train_commands.hpp"
#include "support/small_model.hpp"

using namespace forgery;
using test::operator+;
using test::Words;

TEST_CASE("train lists the problems of all its datasets before any work, and skips them if asked") {
  const test::TemporaryFolder folder;
  test::write_tiny_dataset(folder / "data");
  test::write_tiny_dataset(folder / "held");
  remove(folder / "data/3.png");
  test::save_png(folder / "held/masks/5.png", GreyImage(5, 5));
  const Words command =
      test::tiny_training(folder, "run", 2) + Words{"--validate", folder / "held", "--validation-crops=0"};
  const std::string problems = test::run_expecting(1, command).errors;
  for (const std::string words : {"data/3.png", "5.png is 5x5", "--skip-bad"})
    CHECK_MESSAGE(problems.find(words) != std::string::npos, problems);
  CHECK(!exists(folder / "run"));

  CHECK(test::run_expecting(0, command + Words{"--skip-bad"}).output.find("validation: loss") != std::string::npos);
  CHECK(nlohmann::json::parse(read_file(folder / "run/metrics.jsonl")).contains("validation_pixel_f1"));
  const std::string card = test::run_command({"info", folder / "run/model.safetensors"}).output;
  CHECK(card.find("7 labelled") != std::string::npos);
  CHECK(test::run_expecting(2, command + Words{"--skip-bad"}).errors.find("already holds a run") != std::string::npos);
}

TEST_CASE("train writes a page of curves and samples, on which a label stays text") {
  const test::TemporaryFolder folder;
  test::write_tiny_dataset(folder / "data");
  write_file(folder / "data/manifest.csv", "image,label\n0.png,real\n1.png,forged/<b>\n");
  test::run_expecting(0, test::tiny_training(folder, "run", 4));
  const std::string page = read_file(folder / "run/progress.html");
  for (const std::string words :
       {"After epoch 2 (step 4)", "<svg", "data:image/jpeg", "forged/&lt;b&gt;, without a mask"}) {
    CHECK_MESSAGE(page.find(words) != std::string::npos, words);
  }
}

TEST_CASE("train, killed at random moments, resumes and ends bit for bit as an unbroken run") {
  const test::TemporaryFolder folder;
  test::write_tiny_dataset(folder / "data");
  const Words flags{"--batch=4", "--validation-share=0.25", "--validation-crops=2", "--checkpoint-seconds=0",
                    "--resume"};
  const Words endless = test::tiny_training(folder, "run", 1'000'000) + flags;
  Random random(1);
  Index step = 0;
  for (int kill = 0; kill < 6; ++kill) {
    test::run_expecting(128 + SIGKILL,
                        test::signalled(endless, "KILL", folder / "run", step / 2 + 1, random.uniform(0, 0.03)));
    REQUIRE(test::checkpoint_step(folder / "run") > step);
    step = test::checkpoint_step(folder / "run");
  }
  const test::Finished stopped = test::run_expecting(1, test::signalled(endless, "TERM", folder / "run", step / 2 + 1));
  CHECK(stopped.errors.find("add --resume") != std::string::npos);
  step = test::checkpoint_step(folder / "run") + 1;
  for (const char* out : {"run", "unbroken"}) test::run_expecting(0, test::tiny_training(folder, out, step) + flags);
  CHECK(test::same_run(folder / "run", folder / "unbroken"));
}

TEST_CASE("import makes a model of a plain state_dict, and overwrites nothing") {
  const test::TemporaryFolder folder;
  const TensorFile model(test::write_small_model(folder / "model.safetensors"));
  TensorFileWriter plain;
  save_weights(*load_network(model, cpu_device(), Precision::f32), plain);
  write_file(folder / "plain.safetensors", plain.bytes());
  Words command{FORGERY_COMMAND,     "import", folder / "plain.safetensors",
                "--model=edge:atto", "--out",  folder / "new.safetensors"};
  test::run_expecting(1, command);
  const auto config = nlohmann::json::parse(to_json(test::small_edge_config));
  for (const auto& [name, value] : config.items()) command = command + Words{"--set", name + "=" + value.dump()};
  test::run_expecting(0, command);
  const TensorFile imported(folder / "new.safetensors");
  CHECK(read_card(imported).config == read_card(model).config);
  for (const auto& [name, entry] : model.entries()) CHECK((imported.entries().at(name).bytes == entry.bytes));
  test::run_expecting(2, command);
}
