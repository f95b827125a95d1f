#include <forgery/cuda/device.hpp>
#include <forgery/train/adamw.hpp>
#include <forgery/train/adversarial.hpp>
#include <forgery/train/batch.hpp>

#include "support/parity.hpp"

using namespace forgery;

namespace {

/// A network, its optimizer and a supply of batches.
struct Training {
  Training(const NetworkConfig& config, Device on, Precision precision)
      : device(std::move(on)), network(make_network(config, precision)) {
    network->initialize(device);
    optimizer.emplace(*network, AdamWOptions{.epsilon = 1, .max_gradient_norm = 1});  // updates are linear in gradients
  }

  Batch next_batch() {
    Batch batch{test::random_tensor<float>(device, {2, 32, 32, 3}, random, 0, 1)};
    batch.targets = {.mask = greater(slice(batch.images, -1, 0, 1), 0.5),
                     .forged = full<float>(device, {2, 1, 1, 1}, 1)};
    batch.targets.labels.assign(2, paper_labels().back());
    return batch;
  }

  Tensor<float> weights() const {
    Sources<float> parts;
    for (const auto& parameter : network->parameters()) {
      if (parameter.trainable()) parts.push_back(parameter.tensor->view({parameter.shape.count()}));
    }
    return concatenate(parts);
  }

  /// How one step moves the weights, and how its attack moves the images.
  std::array<std::vector<double>, 2> step() {
    const Tensor<float> before = weights();
    Batch batch = next_batch();
    batch.images.track();
    add_gradients(*network, batch);
    optimizer->step(1);
    return {test::values_of(weights() - before),
            test::values_of(fgsm(batch.images, batch.images.gradient(), 0.01) - batch.images)};
  }

  Device device;
  std::unique_ptr<Network<float>> network;
  std::optional<AdamW<float>> optimizer;
  Random random{5};
};

const EdgeConfig tiny_edge{{1, 1, 1, 1}, {8, 8, 16, 16}, 8, 8};

}  // namespace

TEST_SUITE_BEGIN("networks");

TEST_CASE("outputs, loss and gradients match PyTorch's in f32 and bf16") {
  for (const TensorFile& fixture : test::parity_fixtures()) {
    test::check_parity_in_f32(fixture, cuda_device());
    test::check_parity_in_bf16(fixture, cuda_device());
  }
}

TEST_CASE("a whole training step equals the CPU's, and repeats bit for bit") {
  for (const NetworkConfig& config : {NetworkConfig(tiny_edge), with_setting(preset("hpunet:small"), "width=4")}) {
    INFO(architecture_of(config));
    const auto expected = Training(config, cpu_device({1}), Precision::f32).step();
    const auto actual = Training(config, cuda_device(), Precision::f32).step();
    CHECK(test::relative_error(actual[0], expected[0]) <= 1e-2);  // as for gradients in support/parity.hpp
    CHECK(test::relative_error(actual[1], expected[1]) <= 0.2);   // one sign in a hundred
    CHECK((Training(config, cuda_device(), Precision::bf16).step() ==
           Training(config, cuda_device(), Precision::bf16).step()));
  }
}

TEST_CASE("replayed training equals launched training bit for bit") {
  Training launched(tiny_edge, cuda_device(), Precision::bf16), replayed(tiny_edge, cuda_device(), Precision::bf16);
  RepeatedGradients gradients;
  for (int step = 0; step < 4; ++step) {
    CHECK(gradients.add(*replayed.network, replayed.next_batch()).item() ==
          add_gradients(*launched.network, launched.next_batch()).item());
    for (Training* training : {&launched, &replayed}) training->optimizer->step(0.1);
  }
  CHECK((test::values_of(replayed.weights()) == test::values_of(launched.weights())));
}

TEST_SUITE_END();
