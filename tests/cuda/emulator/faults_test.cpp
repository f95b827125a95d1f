// What only the emulator can bring about.

#include <forgery/cuda/device.hpp>
#include <forgery/detector.hpp>
#include <forgery/models/model_file.hpp>
#include <forgery/train/benchmark.hpp>
#include <fstream>

#include "cuda/cases.hpp"
#include "emulator.hpp"
#include "hazards.hpp"
#include "support/checks.hpp"

using namespace forgery;
using emulator::machine;

namespace {

struct FreshMachine {
  ~FreshMachine() { machine() = {.allocated_bytes = machine().allocated_bytes}; }
};

/// Each "file:line" of the kernels that has a barrier.
std::set<std::string> barriers_in_sources() {
  std::set<std::string> sites;
  for (const auto& file : std::filesystem::directory_iterator(test::source_path("cuda/kernels"))) {
    std::ifstream source(file.path());
    int number = 1;
    for (std::string line; std::getline(source, line); ++number) {
      if (line.find("__syncthreads()") != std::string::npos)
        sites.insert(file.path().filename().string() + ":" + std::to_string(number));
    }
  }
  return sites;
}

/// A detector with small random weights, whose tiles are 256 pixels a side.
Detector tiny_detector(const std::filesystem::path& file, const std::string& device) {
  const ModelCard card{EdgeConfig{{1, 1, 1, 1}, {8, 8, 8, 8}, 8, 4}, 256};
  const auto network = make_network(card.config, Precision::f32);
  network->initialize(cpu_device({1}));
  save_model(*network, card, file);
  return Detector({.model = file, .device = device, .precision = Precision::f32, .threads = 1});
}

Image noise_image(int width, int height) {
  Image image(width, height);
  Random random(3);
  for (std::uint8_t& level : image.samples()) level = static_cast<std::uint8_t>(random.uniform(0, 255));
  return image;
}

double map_error(const Detection& actual, const Detection& expected) {
  const auto values = [](const Detection& found) {
    return std::vector<double>(found.map.samples().begin(), found.map.samples().end());
  };
  return test::relative_error(values(actual), values(expected));
}

}  // namespace

TEST_SUITE_BEGIN("faults");

TEST_CASE_FIXTURE(FreshMachine, "removing any one barrier makes the op table fail") {
  const Device gpu = cuda_device();
  const Shape shape{1, 3, 5, 8};
  REQUIRE(test::failing_rows<float>(gpu, shape).empty());
  std::set<std::string> removed;
  for (const std::string& site : std::set(machine().barriers)) {
    machine().removed_barrier = site;
    machine().hazards = 0;
    CHECK_MESSAGE(!test::failing_rows<float>(gpu, shape).empty(), site);
#ifdef FORGERY_WATCH_HAZARDS
    CHECK_MESSAGE(machine().hazards > 0, site);
#endif
    removed.insert(std::filesystem::path(site).filename());
  }
  CHECK(removed == barriers_in_sources());
}

TEST_CASE_FIXTURE(FreshMachine, "threads that part at a barrier or a shuffle are an error") {
  CHECK(emulator::run_grid(1, 64, 0, [] { emulator::wait_for_block("all"); }));
  CHECK(
      !emulator::run_grid(1, 64, 0, [] { emulator::thread_index.x < 40 ? emulator::wait_for_block("some") : void(); }));
  CHECK(!emulator::run_grid(1, 64, 0, [] { emulator::thread_index.x < 40 ? emulator::exchange_in_warp(0, 1) : 0; }));
}

TEST_CASE_FIXTURE(FreshMachine, "two threads that touch one value, one of them writing, need a barrier between them") {
  struct Step {
    unsigned block, thread;
    bool writes;
  };
  // The second step follows the first, with a barrier between them if asked.
  const auto is_safe = [](Step first, Step second, bool barrier, bool shared) {
    float value = 0;
    const auto take = [&](Step step) {
      if (emulator::block_index.x == step.block && emulator::thread_index.x == step.thread)
        emulator::hazards::touch(shared ? emulator::shared_memory : &value, sizeof value, step.writes);
    };
    return emulator::run_grid(2, 64, sizeof value, [&] {
      take(first);
      if (barrier) emulator::wait_for_block("between");
      take(second);
    });
  };
  for (int choice = 0; choice < 16; ++choice) {
    const bool first = choice & 1, second = choice & 2, barrier = choice & 4, shared = choice & 8;
    const bool only_reads = !first && !second;
    INFO(choice);
    CHECK(is_safe({0, 3, first}, {0, 3, second}, barrier, shared));
    CHECK(is_safe({0, 3, first}, {0, 4, second}, barrier, shared) == (only_reads || barrier));
    CHECK(is_safe({0, 3, first}, {1, 3, second}, barrier, shared) == (only_reads || shared));
  }
}

TEST_CASE_FIXTURE(FreshMachine, "the kernels do what the libraries will not fuse") {
  machine().fuses = false;
  CHECK(test::failing_rows<float>(cuda_device(), {2, 5, 4, 8}).empty());
  CHECK(test::failing_rows<bf16>(cuda_device(), {2, 5, 4, 8}).empty());
}

TEST_CASE_FIXTURE(FreshMachine, "a GPU that is missing or too old is an error") {
  test::check_error(ErrorCode::device_unavailable, "there is no cuda:1", [] { open_device("cuda:1"); });
  machine().major_version = 7;
  test::check_error(ErrorCode::device_unavailable, "needs sm_80", [] { open_device("cuda"); });
  machine().gpu_count = 0;
  test::check_error(ErrorCode::device_unavailable, "no NVIDIA driver", [] { open_device("cuda"); });
}

TEST_CASE_FIXTURE(FreshMachine, "a detector replays its tiles, outlives a lack of memory, and gives all memory back") {
  const test::TemporaryFolder folder;
  const Image image = noise_image(700, 32);
  const Detection expected = tiny_detector(folder / "model", "cpu").detect(image);
  {
    const Detector detector = tiny_detector(folder / "model", "cuda");
    machine().memory_bytes = machine().allocated_bytes + 200'000;
    test::check_error(ErrorCode::out_of_memory, "out of memory", [&] { detector.detect(image); });
    machine().memory_bytes = SIZE_MAX;
    const Detection found = detector.detect(image);
    CHECK(machine().graph_launches > 0);
    CHECK(map_error(found, expected) <= 1e-5);
    CHECK(found.score == doctest::Approx(expected.score).epsilon(1e-5));
  }
  CHECK(machine().allocated_bytes == 0);
}

TEST_CASE_FIXTURE(FreshMachine, "the benchmark replays inference of both networks, and the edge network's training") {
  const NetworkConfig edge = EdgeConfig{{1, 1, 1, 1}, {8, 8, 8, 8}, 8, 4},
                      hpunet = with_setting(preset("hpunet:small"), "width=2");
  for (const auto& [config, train] : {std::pair{edge, false}, {hpunet, false}, {edge, true}}) {
    machine().graph_launches = 0;
    benchmark_network({.config = config,
                       .size = 32,
                       .batch = 1 + train,
                       .train = train,
                       .repeats = 1,
                       .device = "cuda",
                       .precision = Precision::f32});
    CHECK(machine().graph_launches == 2);  // the last of three warm-ups, and the timed run
  }
}

TEST_SUITE_END();
