#pragma once

#include <doctest/doctest.h>

#include "op_table.hpp"

namespace forgery::test {

/// float: sums of up to thousands of terms, each rounded by 6e-8. bf16: back ends may round a stored value to
/// different sides, 2^-8 of it at most, and a fused op stores up to three times in a row.
template <class T>
inline constexpr double backend_tolerance = std::is_same_v<T, bf16> ? 3 * 0x1p-8 : 2e-5;

/// Checks every row's output and gradients on each device against the reference back end.
template <class T>
void compare_with_reference(const std::vector<Device>& devices, const Shape& shape) {
  const Device reference = reference_device();
  for (const OpRow<T>& row : op_table<T>()) {
    const auto expected = results_of(row, reference, shape);
    for (const Device& device : devices) {
      const auto actual = results_of(row, device, shape);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        INFO(row.name, " on ", device->name(), " at ", shape, ", result ", i);
        CHECK(relative_error(actual[i], expected[i]) <= backend_tolerance<T>);
      }
    }
  }
}

}  // namespace forgery::test
