#ifdef FORGERY_MPIRUN

#include <csignal>

#include "cli/train_commands.hpp"
#include "support/small_model.hpp"
#include "support/tensors.hpp"

using namespace forgery;
using test::operator+;
using test::Words;

namespace {

/// Open MPI on this machine alone, whatever its cores and user. It keeps memory that LeakSanitizer would report.
Words mpirun(int ranks) {
  return {"/usr/bin/env",
          "OMPI_ALLOW_RUN_AS_ROOT=1",
          "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
          "ASAN_OPTIONS=detect_leaks=0",
          "OMPI_MCA_pml=ob1",
          "OMPI_MCA_btl=self,vader",
          "OMPI_MCA_oob_tcp_if_include=lo",
          "OMPI_MCA_mpi_yield_when_idle=1",
          "OMPI_MCA_odls_base_sigkill_timeout=0",
          FORGERY_MPIRUN,
          "--oversubscribe",
          "--bind-to",
          "none",
          "--timeout",
          "300",
          "-n",
          std::to_string(ranks)};
}

/// Compares a step on two ranks with one process's, and returns the gradient's relative error.
double two_rank_error(const std::string& preset, int seed) {
  const test::TemporaryFolder folder;
  test::write_tiny_dataset(folder / "data");
  // Pieces of 5 and 6 images, so that the ranks' shares differ. AdamW would turn the rounding of a gradient near
  // zero into a whole step, so the rate is tiny, and the gradients are compared through their first moment.
  const auto step = [&](std::string_view out, const std::string& micro_batch) {
    return test::tiny_training(folder, out, 1, preset) + Words{"--batch=11",  "--micro-batch", micro_batch,
                                                               "--rate=1e-9", "--seed",        std::to_string(seed),
                                                               "--validate",  folder / "data", "--validation-crops=0"};
  };
  test::run_expecting(0, step("one", "6"));
  test::run_expecting(0, step("apart", "3"));
  CHECK(std::ranges::count(test::run_expecting(0, mpirun(2) + step("two", "3")).output, '\n') == 2);
  const auto logged = [&](std::string_view run, const char* name) {
    return nlohmann::json::parse(read_file(folder / run / "metrics.jsonl")).at(name).get<double>();
  };
  for (const char* name : {"loss", "validation_pixel_f1", "validation_accuracy"}) {
    CHECK(logged("two", name) == doctest::Approx(logged("one", name)).epsilon(1e-5));
  }
  const auto error = [&](std::string_view run, std::string_view tensors) {
    return test::relative_error(test::checkpoint_values(folder / run, tensors),
                                test::checkpoint_values(folder / "one", tensors));
  };
  for (const char* tensors : {"running_mean", "running_var"}) CHECK(error("two", tensors) < 1e-5);
  CHECK(error("apart", "optimizer.mean") > 0.1);  // which is what ranks would get if they did not join their batches
  return error("two", "optimizer.mean");
}

}  // namespace

TEST_CASE("two ranks match one process with the joined batch") {
  for (const std::string preset : {"edge:atto", "hpunet:small"}) {
    CAPTURE(preset);
    // Now and then rounding flips a ReLU, which moves the gradient far more. A fault would move it with every seed.
    double error = 1;
    for (int seed = 0; seed < 6 && error >= 1e-5; ++seed) {
      error = two_rank_error(preset, seed);
      CHECK(error < 1e-2);
    }
    CHECK(error < 1e-5);
  }
}

TEST_CASE("a lost rank ends the job with a checkpoint that resumes") {
  const test::TemporaryFolder folder;
  test::write_tiny_dataset(folder / "data");
  const Words flags{"--batch=4", "--resume"}, endless = test::tiny_training(folder, "run", 1'000'000) + flags;
  test::run_expecting(
      128 + SIGKILL, mpirun(1) + endless + Words{":", "-n", "1"} + test::signalled(endless, "KILL", folder / "run", 2));
  const Index steps = test::checkpoint_step(folder / "run") + 2;
  REQUIRE(steps >= 6);
  for (const char* out : {"run", "unbroken"})
    test::run_expecting(0, mpirun(2) + test::tiny_training(folder, out, steps) + flags);
  CHECK(test::same_run(folder / "run", folder / "unbroken"));
  test::run_expecting(0, test::tiny_training(folder, "run", steps + 1) + flags);  // with another number of ranks too

  const test::Finished refused = test::run_expecting(2, mpirun(2) + test::tiny_training(folder, "run", 2));
  CHECK(refused.errors.find("already holds a run") != std::string::npos);
}

TEST_CASE("detect and eval give the same results on several ranks, a damaged file's included") {
  const test::TemporaryFolder folder;
  test::write_tiny_dataset(folder / "data");
  write_file(folder / "data/4.png", read_file(folder / "data/4.png").substr(0, 100));
  const Words flags{folder / "data", "--json", "--threads=1", "--model",
                    test::write_small_model(folder / "model.safetensors")};
  const std::filesystem::path out = folder / "out";
  const auto results = [&](const Words& command) {
    remove_all(out);
    std::map<std::string, std::string> all{{"", test::run_expecting(1, command + flags).output}};
    for (const auto& entry : std::filesystem::recursive_directory_iterator(out)) {
      if (entry.is_regular_file()) all[entry.path()] = read_file(entry.path());
    }
    REQUIRE(all.size() > 1);
    return all;
  };
  const Words detect{FORGERY_COMMAND, "detect",          "--out",    out,
                     "--csv",         out / "table.csv", "--report", out / "report.html"};
  CHECK((results(mpirun(3) + detect) == results(detect)));
  const Words eval{FORGERY_COMMAND, "eval", "--robustness", "--scores", out / "scores.jsonl", "--bootstrap=20"};
  CHECK((results(mpirun(3) + eval) == results(eval)));
}

#endif
