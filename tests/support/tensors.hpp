#pragma once

#include <cmath>
#include <forgery/backend/devices.hpp>
#include <forgery/core/random.hpp>
#include <forgery/ops/layout.hpp>

namespace forgery::test {

template <class T>
std::vector<double> values_of(const Tensor<T>& tensor) {
  const std::vector<T> values = tensor.download();
  return {values.begin(), values.end()};
}

inline double norm_of(std::span<const double> values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  return std::sqrt(squares);
}

/// The length of the difference over the length of `expected` plus `floor`.
inline double relative_error(std::span<const double> actual, std::span<const double> expected, double floor = 1e-300) {
  require(actual.size() == expected.size(), "expected ", expected.size(), " values, got ", actual.size());
  double squares = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) squares += (actual[i] - expected[i]) * (actual[i] - expected[i]);
  return std::sqrt(squares) / (norm_of(expected) + floor);
}

template <class T>
Tensor<T> random_tensor(const Device& device, const Shape& shape, Random& random, double low = -1, double high = 1) {
  std::vector<T> values(shape.count());
  for (T& value : values) value = T(static_cast<Real<T>>(random.uniform(low, high)));
  return {device, shape, values};
}

/// A device for each instruction set of this processor. Three threads split work unevenly, which finds more faults.
inline std::vector<Device> cpu_devices() {
  std::vector<Device> devices;
  for (const std::string& set : cpu_instruction_sets()) devices.push_back(cpu_device({3, set}));
  return devices;
}

}  // namespace forgery::test
