#include <numeric>

#include "support/compare_backends.hpp"

using namespace forgery;

TEST_CASE("every op's gradient matches central differences, in double") {
  const Device device = reference_device();
  for (const test::OpRow<double>& row : test::op_table<double>()) {
    if (!row.differentiable) continue;
    const Shape shape{2, 5, 4, 3};
    const auto gradients = test::results_of(row, device, shape);
    for (std::size_t input = 1; input < gradients.size(); ++input) {
      for (int trial = 0; trial < 3; ++trial) {
        Random random(trial);
        std::vector<double> direction(gradients[input].size());
        for (double& value : direction) value = random.normal();
        const auto loss_at = [&](double distance) {
          test::Inputs<double> in(device, shape);
          for (const double value : direction) in.nudges[input - 1].push_back(distance * value);
          return sum(test::weighted(row.prepare(in)())).item();
        };
        constexpr double step = 1e-6;
        const double measured = (loss_at(step) - loss_at(-step)) / (2 * step);
        const double claimed = std::inner_product(direction.begin(), direction.end(), gradients[input].begin(), 0.0);
        INFO(row.name, ", input ", input);
        CHECK(std::abs(measured - claimed) <= 1e-6 * test::norm_of(gradients[input]));
      }
    }
  }
}

TEST_CASE_TEMPLATE("every instruction set matches the reference on odd sizes", T, float, bf16) {
  const std::vector<Device> devices = test::cpu_devices();
  // Tiny; a few channels; several tiles across; several panels and chunks of weights; many small images in a tile;
  // the two widths that have their own resizing loops.
  for (const Shape& shape : {Shape{3, 1, 2, 5}, Shape{2, 7, 9, 3}, Shape{1, 35, 67, 9}, Shape{1, 5, 13, 83},
                             Shape{7, 3, 3, 34}, Shape{1, 11, 21, 32}, Shape{2, 3, 6, 16}}) {
    test::compare_with_reference<T>(devices, shape);
  }
}
