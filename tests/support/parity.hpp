#pragma once

// Compares a network with what its PyTorch twin computed (bench/peers/make_fixtures.py).

#include <doctest/doctest.h>

#include <forgery/models/edge_guided_net.hpp>
#include <forgery/models/hpunet.hpp>
#include <forgery/models/weights.hpp>
#include <iterator>
#include <sstream>

#include "checks.hpp"
#include "tensors.hpp"

namespace forgery::test {

inline std::vector<TensorFile> parity_fixtures() {
  const char* chosen = std::getenv("FORGERY_PARITY_FIXTURES");
  std::vector<TensorFile> files;
  for (const auto& file : std::filesystem::directory_iterator(chosen ? chosen : source_path("tests/fixtures/parity"))) {
    files.emplace_back(file.path());
  }
  REQUIRE(!files.empty());
  return files;
}

template <class T, class Net>
class Parity {
  using R = Real<T>;

public:
  template <class Config>
  Parity(const TensorFile& fixture, const Config& config, Device device)
      : fixture_(fixture), device_(std::move(device)), network_(config) {
    load_weights(network_, fixture_, device_);
  }

  /// The relative error of each frozen output. Another image than the fixture's must not pass.
  std::map<std::string, double> output_errors(bool other_image = false) {
    network_.freeze();
    const Tensor<R> image = input("image");
    std::map<std::string, double> errors;
    for (const auto& [name, output] : named_outputs(network_.forward(other_image ? 1 - image : image))) {
      errors[name] = relative_error(values_of(output), expected("frozen." + name));
    }
    return errors;
  }

  struct TrainingErrors {
    double loss, image_gradient, all_gradients, statistics = 0;
    std::map<std::string, double> gradients;
  };

  TrainingErrors training_errors() {
    network_.train();
    Tensor<R> image = input("image");
    const Tensor<R> mask = input("mask");
    Tape tape;
    const Targets<R> targets{.mask = mask, .forged = maximum(mask, over_pixels), .labels = labels()};
    const Tensor<R> loss = network_.assess(image.track(), targets).second;
    tape.backward(loss);
    TrainingErrors errors{relative_error(values_of(loss), expected("training.loss")),
                          relative_error(values_of(image.gradient()), expected("gradient.image"))};
    std::vector<double> all_actual, all_wanted;
    for (const Parameter<R>& parameter : network_.parameters()) {
      const Parameter<double> layout{"", nullptr, parameter.shape, parameter.kind};
      if (parameter.trainable()) {
        const auto actual = values_of(parameter.tensor->gradient());
        const auto wanted = read_parameter(fixture_, "gradient." + parameter.name, layout);
        errors.gradients[parameter.name] = relative_error(actual, wanted, 1e-6);  // some are truly zero
        all_actual.insert(all_actual.end(), actual.begin(), actual.end());
        all_wanted.insert(all_wanted.end(), wanted.begin(), wanted.end());
      } else if (parameter.name.find("running") != std::string::npos) {
        const double error = relative_error(values_of(*parameter.tensor), expected("after." + parameter.name));
        errors.statistics = std::max(errors.statistics, error);
      }
    }
    errors.all_gradients = relative_error(all_actual, all_wanted);
    return errors;
  }

private:
  static std::map<std::string, Tensor<R>> named_outputs(const typename EdgeGuidedNet<T>::Output& output) {
    std::map<std::string, Tensor<R>> named{{"score", output.score}, {"mask", output.mask}, {"edges", output.edges}};
    for (int i = 0; i < 4; ++i) named["side_edges." + std::to_string(i)] = output.side_edges[i];
    return named;
  }

  static std::map<std::string, Tensor<R>> named_outputs(const typename HpuNet<T>::Output& output) {
    std::map<std::string, Tensor<R>> named{{"score", output.score}, {"mask", output.mask}};
    for (int i = 0; i < LabelTree::depth; ++i) {
      if (!output.classes[i]) continue;
      named["classes." + std::to_string(i)] = output.classes[i];
      named["masks." + std::to_string(i)] = output.masks[i];
    }
    return named;
  }

  std::vector<std::string> labels() const {
    std::istringstream words(fixture_.metadata().contains("labels") ? fixture_.metadata().at("labels") : "");
    return {std::istream_iterator<std::string>(words), {}};
  }

  std::vector<double> expected(const std::string& name) const {
    return fixture_.values<double>(name, fixture_.entries().at(name).shape);
  }

  Tensor<R> input(const std::string& name) const {
    const std::vector<Index>& sizes = fixture_.entries().at("input." + name).shape;
    return {device_, {sizes[0], sizes[1], sizes[2], sizes[3]}, fixture_.values<R>("input." + name, sizes)};
  }

  const TensorFile& fixture_;
  Device device_;
  Net network_;
};

/// Calls `check(parity)` with the fixture's network, for activations of type T.
template <class T, class Check>
void with_parity(const TensorFile& fixture, const Device& device, Check&& check) {
  INFO(fixture.name(), " on ", device->name());
  const NetworkConfig config = config_from_json(fixture.metadata().at("architecture"), fixture.metadata().at("config"));
  if (const auto* edge = std::get_if<EdgeConfig>(&config)) {
    Parity<T, EdgeGuidedNet<T>> parity(fixture, *edge, device);
    check(parity);
  } else {
    Parity<T, HpuNet<T>> parity(fixture, std::get<HpuConfig>(config), device);
    check(parity);
  }
}

/// In f32, ReLUs and maxima that flip move single gradients a lot, so those are judged as one vector.
inline void check_parity_in_f32(const TensorFile& fixture, const Device& device) {
  with_parity<float>(fixture, device, [](auto& parity) {
    for (const auto& output : parity.output_errors()) CHECK_MESSAGE(output.second <= 1e-4, output.first);
    CHECK(parity.output_errors(true).at("mask") > 1e-2);
    const auto errors = parity.training_errors();
    CHECK(errors.loss <= 1e-4);
    CHECK(errors.statistics <= 1e-4);
    CHECK(errors.all_gradients <= 1e-2);
  });
}

inline void check_parity_in_bf16(const TensorFile& fixture, const Device& device) {
  with_parity<bf16>(fixture, device, [&](auto& parity) {
    const double allowed = 1.5 * std::stod(fixture.metadata().at("autocast_error"));
    CHECK(parity.output_errors().at("mask") <= allowed);
    CHECK(parity.output_errors(true).at("mask") > allowed);
    const auto errors = parity.training_errors();
    CHECK(errors.loss <= allowed);
    CHECK(errors.all_gradients <= 1.5 * std::stod(fixture.metadata().at("autocast_gradient_error")));
  });
}

}  // namespace forgery::test
