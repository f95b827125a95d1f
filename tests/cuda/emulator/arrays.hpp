#pragma once

// The libraries' stand-ins read their operands as the descriptors say, and leave the sums to the reference back end.

#include <array>
#include <forgery/backend/devices.hpp>
#include <forgery/backend/launch.hpp>
#include <vector>

namespace forgery::emulator {

struct Array {
  const void* data;
  bool halves;
  std::array<Index, 4> sizes, strides;

  Index count() const { return sizes[0] * sizes[1] * sizes[2] * sizes[3]; }
  bool aligned() const { return data != nullptr && reinterpret_cast<std::uintptr_t>(data) % 16 == 0; }

  Array permuted(int a, int b, int c, int d) const {
    return {data, halves, {sizes[a], sizes[b], sizes[c], sizes[d]}, {strides[a], strides[b], strides[c], strides[d]}};
  }

  std::vector<double> read() const {
    std::vector<double> values(count());
    double* next = values.data();
    for_each_offset(
        [&](Index at) { *next++ = halves ? static_cast<const bf16*>(data)[at] : static_cast<const float*>(data)[at]; });
    return values;
  }

  void write(const std::vector<double>& values) const {
    const double* next = values.data();
    for_each_offset([&](Index at) {
      const auto value = static_cast<float>(*next++);
      if (halves) static_cast<bf16*>(const_cast<void*>(data))[at] = bf16(value);
      if (!halves) static_cast<float*>(const_cast<void*>(data))[at] = value;
    });
  }

private:
  template <class Visit>
  void for_each_offset(Visit&& visit) const {
    const Index length = sizes[3], step = strides[3];
    for (Index run = 0; run < count() / length; ++run) {
      const Index first =
          run / sizes[2] / sizes[1] * strides[0] + run / sizes[2] % sizes[1] * strides[1] + run % sizes[2] * strides[2];
      for (Index i = 0; i < length; ++i) visit(first + i * step);
    }
  }
};

inline kernel::ConvInput<double> input_of(const Array& map, const std::vector<double>& values, Index size) {
  const auto side = [&](int axis) { return static_cast<int>(map.sizes[axis]); };
  return {{side(0), side(1), side(2)}, static_cast<int>(size), 1, {values.data()}, {side(3)}};
}

/// An NHWC map by [size, size, inputs, outputs] weights.
inline std::vector<double> convolved(const Array& map, const Array& weights) {
  const std::vector<double> values = map.read(), packed = weights.read();
  std::vector<double> out(map.count() / map.sizes[3] * weights.sizes[3]);
  launch(reference_device(), kernel::Conv<double>{.in = input_of(map, values, weights.sizes[0]),
                                                  .packed = packed.data(),
                                                  .outputs = static_cast<int>(weights.sizes[3]),
                                                  .out = out.data()});
  return out;
}

/// `values` plus `other`, which is repeated as often as it fits.
inline void add_repeated(std::vector<double>& values, const std::vector<double>& other, double weight = 1) {
  double* to = values.data();
  const double* from = other.data();
  for (std::size_t i = 0, count = values.size(), period = other.size(); i < count; ++i)
    to[i] += weight * from[i % period];
}

inline void rectify(std::vector<double>& values) {
  for (double& value : values) value = value < 0 ? 0 : value;
}

}  // namespace forgery::emulator
