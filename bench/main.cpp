// forgery_bench [--device cpu|cuda[:N]] [--precision f32|bf16] [--threads N] [Google Benchmark's flags]
//
// Times every row of the op table and the main layers, forward and with their backward pass, at the networks' shapes.

#include <benchmark/benchmark.h>

#include <forgery/backend/profile.hpp>
#include <forgery/models/edge_guided_net.hpp>
#include <iostream>

#include "ceilings.hpp"
#include "support/op_table.hpp"

namespace forgery::bench {
namespace {

/// Makes a case's inputs on a device, and returns the work to time.
using Case = std::function<std::function<void()>(const Device&)>;

struct Registry {
  Device device;
  Ceilings ceilings;

  void add(const std::string& name, const Case& prepare) const {
    const auto time = [*this, prepare](benchmark::State& state) {
      const auto work = prepare(device);
      const int queued = device->shares_host_memory() ? 1 : 50;  // waiting for a GPU takes as long as a kernel
      while (state.KeepRunningBatch(queued)) {
        for (int i = 0; i < queued; ++i) work();
        device->synchronize();
      }
      report(state, prepare);
    };
    benchmark::RegisterBenchmark(name.c_str(), time)->UseRealTime()->Unit(benchmark::kMicrosecond);
  }

  /// One more run, through the profiler, counts the work. A share above 1 means that the caches served the data.
  void report(benchmark::State& state, const Case& prepare) const {
    const auto profile = std::make_shared<Profile>();
    const auto work = prepare(profiling_device(device, profile));
    profile->clear();
    work();
    double flops = 0, bytes = 0;
    for (const auto& entry : *profile) {
      flops += entry.second.flops;
      bytes += entry.second.bytes;
    }
    const auto rate = [](double amount) {
      return benchmark::Counter(amount, benchmark::Counter::kIsIterationInvariantRate);
    };
    state.counters["B"] = rate(bytes);
    if (flops > 0) state.counters["FLOP"] = rate(flops);
    state.counters["of_ceiling"] =
        rate(flops > 0 ? flops / ceilings.flops_per_second : bytes / ceilings.bytes_per_second);
  }
};

template <class Forward>
std::function<void()> pass(Forward forward, bool backward) {
  if (!backward) return forward;
  return [forward] {
    Tape tape;
    tape.backward(forward());
  };
}

std::string case_name(const std::string& subject, const Shape& shape, bool backward) {
  std::ostringstream name;
  name << subject << '/' << shape[0] << 'x' << shape[1] << 'x' << shape[2] << 'x' << shape[3]
       << (backward ? "/both" : "/forward");
  return name.str();
}

/// `forward(layer, x)` runs a layer that is made from `arguments`.
template <class Layer, class T, class Forward, class... Arguments>
void add_layer(const Registry& registry, const std::string& name, const Shape& shape, Forward forward,
               Arguments... arguments) {
  for (const bool backward : {false, true}) {
    registry.add(case_name("layer/" + name, shape, backward), [=](const Device& device) {
      const auto layer = std::make_shared<Layer>(arguments...);
      layer->initialize(device);
      if (!backward) layer->freeze();
      return pass([=, x = test::Inputs<T>(device, shape).map()] { return forward(*layer, x); }, backward);
    });
  }
}

template <class T>
void add_cases(const Registry& registry) {
  // A GPU needs a batch to be busy.
  const Index batch = registry.device->shares_host_memory() ? 1 : 32;
  // At 512x512: edge:atto's first stage, decoder and third stage, and edge:tiny's second stage.
  for (const Shape& shape :
       {Shape{batch, 128, 128, 40}, Shape{batch, 128, 128, 64}, Shape{batch, 32, 32, 160}, Shape{batch, 64, 64, 192}}) {
    for (const test::OpRow<T>& row : test::op_table<T>()) {
      for (const bool backward : {false, true}) {
        if (backward && !row.differentiable) continue;
        registry.add(case_name("op/" + row.name, shape, backward), [=](const Device& device) {
          test::Inputs<T> inputs(device, shape);
          return pass(row.prepare(inputs), backward);
        });
      }
    }
    const int width = static_cast<int>(shape[3]);
    const auto plain = [](auto& layer, const Tensor<T>& x) { return layer.forward(x); };
    add_layer<ConvNextBlock<T>, T>(registry, "ConvNextBlock", shape, plain, width);
    add_layer<ConvNorm<T>, T>(registry, "ConvNorm 3x3", shape, plain, ConvConfig{width, width, 3});
    const auto guided = [](auto& layer, const Tensor<T>& x) {
      return layer.forward(x, full<T>(x.device(), x.shape().with(3, 3), 1)).logits;
    };
    add_layer<Meac<T>, T>(registry, "Meac", shape, guided, width, 16);
    const auto decode = [](auto& layer, const Tensor<T>& x) {
      const Scales<Sources<T>> levels{{{x}, {average_pool(x, 2)}, {average_pool(x, 4)}, {average_pool(x, 8)}}};
      return layer.forward(levels).logits;
    };
    add_layer<UperNet<T>, T>(registry, "UperNet", shape.with(0, std::max<Index>(batch, 2)), decode,
                             std::vector<int>(4, width), 64);
  }
}

int run(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::map<std::string, std::string> flags{{"--device", "cpu"}, {"--precision", ""}, {"--threads", "0"}};
  for (int i = 1; i < argc; i += 2) {
    require(flags.contains(argv[i]) && i + 1 < argc, "expected --device, --precision or --threads and a value, got ",
            argv[i]);
    flags[argv[i]] = argv[i + 1];
  }
  const Device device = open_device(flags["--device"], std::stoi(flags["--threads"]));
  const bool in_bf16 = flags["--precision"].empty() ? device->has_native_bf16() : flags["--precision"] == "bf16";
  const Registry registry{device, measure_ceilings(device, in_bf16)};
  in_bf16 ? add_cases<bf16>(registry) : add_cases<float>(registry);
  benchmark::AddCustomContext("device", device->name() + (in_bf16 ? ", bf16" : ", f32"));
  benchmark::AddCustomContext("ceiling GFLOP/s", std::to_string(1e-9 * registry.ceilings.flops_per_second));
  benchmark::AddCustomContext("ceiling GB/s", std::to_string(1e-9 * registry.ceilings.bytes_per_second));
  const bool ran = benchmark::RunSpecifiedBenchmarks() > 0;
  benchmark::ClearRegisteredBenchmarks();
  return ran ? 0 : 1;
}

}  // namespace
}  // namespace forgery::bench

int main(int argc, char** argv) try { return forgery::bench::run(argc, argv); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
