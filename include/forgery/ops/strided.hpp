#pragma once

// Launching the Map kernel. Nothing here records gradients.

#include <array>
#include <forgery/backend/launch.hpp>

namespace forgery {

using Strides = std::array<Index, Shape::max_rank>;

/// Lined up with the last axes, and 0 along axes of size 1, which therefore broadcast.
inline Strides strides_of(const Shape& shape) {
  const Shape sizes = shape.padded();
  Strides strides{};
  for (int axis = 0; axis < Shape::max_rank; ++axis) {
    strides[axis] = sizes[axis] == 1 ? 0 : sizes.count(axis + 1, Shape::max_rank);
  }
  return strides;
}

template <class T>
struct Strided {
  T* data = nullptr;
  Strides strides{};

  Strided() = default;
  Strided(T* first, const Strides& steps) : data(first), strides(steps) {}
  Strided(const Tensor<T>& tensor) : Strided(tensor.data(), strides_of(tensor.shape())) {}
};

template <class T>
void map_into(const Device& device, Formula formula, const Shape& shape, const Strided<T>& out, const Strided<T>& a,
              const Strided<T>& b, double alpha, double beta) {
  kernel::Map<T> k{.formula = formula,
                   .sizes = {1, 1, 1, 1},
                   .a = a.data,
                   .b = b.data,
                   .out = out.data,
                   .alpha = static_cast<Real<T>>(alpha),
                   .beta = static_cast<Real<T>>(beta)};
  // Axes that all operands cross alike are merged, to give the kernel the longest runs.
  const Shape sizes = shape.padded();
  int last = Shape::max_rank;
  for (int axis = Shape::max_rank - 1; axis >= 0; --axis) {
    if (sizes[axis] == 1) continue;
    const auto continues = [&](const Index* merged, const Strides& given) {
      return given[axis] == merged[last] * k.sizes[last];
    };
    if (last == Shape::max_rank || !continues(k.a_strides, a.strides) || !continues(k.b_strides, b.strides) ||
        !continues(k.out_strides, out.strides)) {
      --last;
      k.a_strides[last] = a.strides[axis];
      k.b_strides[last] = b.strides[axis];
      k.out_strides[last] = out.strides[axis];
    }
    k.sizes[last] *= sizes[axis];
  }
  launch(device, k);
}

template <class T>
void copy_into(const Device& device, const Shape& shape, const Strided<T>& to, const Strided<T>& from) {
  map_into<T>(device, Formula::linear, shape, to, from, {}, 1, 0);
}

/// Overwrites `to` with the values of `from`.
template <class T>
void assign(const Tensor<T>& to, const Tensor<T>& from) {
  require_shape("assign", "the source", from, to.shape());
  copy_into<T>(common_device("assign", from, to), to.shape(), to, from);
}

/// to = keep to + weight from, in place.
template <class T>
void blend(const Tensor<T>& to, double keep, const Tensor<T>& from, double weight) {
  require_shape("blend", "the source", from, to.shape());
  map_into<T>(common_device("blend", from, to), Formula::add, to.shape(), to, to, from, keep, weight);
}

template <class T>
void fill(const Tensor<T>& tensor, double value) {
  map_into<T>(tensor.device(), Formula::constant, tensor.shape(), tensor, {}, {}, value, 0);
}

template <class T>
Tensor<T> full(const Device& device, const Shape& shape, double value) {
  Tensor<T> tensor(device, shape);
  fill(tensor, value);
  return tensor;
}

inline Shape broadcast(std::string_view op, const Shape& a, const Shape& b) {
  const int rank = std::max(a.rank(), b.rank());
  Shape shape = a.padded(rank);
  const Shape other = b.padded(rank);
  for (int axis = 0; axis < rank; ++axis) {
    require(shape[axis] == other[axis] || shape[axis] == 1 || other[axis] == 1, op, ": the shapes ", a, " and ", b,
            " do not broadcast");
    shape = shape.with(axis, std::max(shape[axis], other[axis]));
  }
  return shape;
}

/// A formula of one tensor.
template <class T>
Tensor<T> map(Formula formula, const Tensor<T>& a, double alpha = 0, double beta = 0) {
  Tensor<T> out(a.device(), a.shape());
  map_into<T>(a.device(), formula, a.shape(), out, a, {}, alpha, beta);
  return out;
}

/// A formula of two tensors, which broadcast. `op` names it in errors.
template <class T>
Tensor<T> map(std::string_view op, Formula formula, const Tensor<T>& a, const Tensor<T>& b, double alpha = 1,
              double beta = 1) {
  Tensor<T> out(common_device(op, b, a), broadcast(op, a.shape(), b.shape()));
  map_into<T>(a.device(), formula, out.shape(), out, a, b, alpha, beta);
  return out;
}

}  // namespace forgery
