#include <forgery/train/benchmark.hpp>

#include <sys/resource.h>

#include <chrono>
#include <forgery/backend/devices.hpp>
#include <forgery/train/adamw.hpp>
#include <forgery/train/batch.hpp>
#include <optional>

namespace forgery {
namespace {

/// A network and its input, ready to be timed.
class Workload {
public:
  Workload(const BenchmarkOptions& options, const Device& device, Precision precision, bool train)
      : network_(make_network(options.config, precision)) {
    const Index side = Network<float>::padded(options.size);
    Random random(1);
    std::vector<float> pixels(Shape{options.batch, side, side, 3}.count());
    for (float& value : pixels) value = static_cast<float>(random.uniform());
    batch_.images = Tensor<float>(device, {options.batch, side, side, 3}, pixels);
    network_->initialize(device);
    if (train) {
      optimizer_.emplace(*network_);
      batch_.targets = {greater(slice(batch_.images, -1, 0, 1), 0.8), full<float>(device, {options.batch, 1, 1, 1}, 1)};
      batch_.targets.labels.assign(options.batch, paper_labels().back());
    } else {
      network_->freeze();
    }
  }

  Tensor<float> mask() const { return network_->predict(batch_.images).mask; }

  /// Milliseconds for one step.
  double run() {
    const auto start = std::chrono::steady_clock::now();
    if (optimizer_) {
      gradients_.add(*network_, batch_);
      optimizer_->step(1e-4);
    } else {
      predict_({batch_.images}, [&](const auto& inputs) { return network_->predict(inputs[0]); });
    }
    batch_.images.device()->synchronize();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }

private:
  std::unique_ptr<Network<float>> network_;
  std::optional<AdamW<float>> optimizer_;
  Batch batch_;
  RepeatedGradients gradients_;
  Repeated<float, Prediction<float>> predict_;
};

}  // namespace

BenchmarkResult benchmark_network(const BenchmarkOptions& options) {
  require(options.size > 0 && options.batch > 0 && options.repeats > 0, "size, batch and repeats must be positive");
  require(!options.train || options.batch > 1, "a training batch needs two images or more");
  const Device device = open_device(options.device, options.threads);
  BenchmarkResult result{
      .precision = resolve(options.precision, *device), .backend = device->name(), .threads = device->threads()};

  constexpr int warm_up = 3;
  std::vector<double> times(warm_up + options.repeats);
  {
    Workload workload(options, device, result.precision, options.train);
    for (double& time : times) time = workload.run();
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  result.peak_megabytes = usage.ru_maxrss / 1024;
  std::sort(times.begin() + warm_up, times.end());
  result.best_ms = times[warm_up];
  result.median_ms = times[warm_up + options.repeats / 2];

  if (options.profile) {
    const auto profile = std::make_shared<Profile>();
    Workload workload(options, profiling_device(device, profile), result.precision, options.train);
    workload.run();
    profile->clear();
    for (int i = 0; i < options.repeats; ++i) workload.run();
    result.profile = *profile;
  }
  if (result.precision != Precision::f32) {
    const BenchmarkOptions small{options.config, std::min(options.size, 256)};
    const Tensor<float> exact = Workload(small, device, Precision::f32, false).mask();
    const Tensor<float> difference = Workload(small, device, result.precision, false).mask() - exact;
    result.error = std::sqrt(square_sums(difference).item() / square_sums(exact).item());
  }
  return result;
}

}  // namespace forgery
