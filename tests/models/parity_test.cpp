#include "support/parity.hpp"

using namespace forgery;

TEST_CASE("in double, outputs, loss and every parameter's gradient equal PyTorch's") {
  for (const TensorFile& fixture : test::parity_fixtures()) {
    test::with_parity<double>(fixture, reference_device(), [](auto& parity) {
      constexpr double stored_as_f32 = 1e-7;
      for (const auto& output : parity.output_errors()) CHECK_MESSAGE(output.second <= stored_as_f32, output.first);
      const auto errors = parity.training_errors();
      CHECK(errors.loss <= 1e-8);
      CHECK(errors.statistics <= 1e-8);
      CHECK(errors.image_gradient <= stored_as_f32);
      for (const auto& gradient : errors.gradients) CHECK_MESSAGE(gradient.second <= 1e-8, gradient.first);
    });
  }
}

TEST_CASE("every instruction set matches PyTorch in f32 and bf16") {
  for (const TensorFile& fixture : test::parity_fixtures()) {
    for (const Device& device : test::cpu_devices()) {
      test::check_parity_in_f32(fixture, device);
      test::check_parity_in_bf16(fixture, device);
    }
  }
}
