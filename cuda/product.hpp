#pragma once

#include <compare>
#include <forgery/core/scalar.hpp>

namespace forgery::cuda {

/// Every pointer that cuBLASLt and cuDNN are given, and every row's length, is a multiple of this many bytes.
inline constexpr int vector_bytes = 16;

/// The sizes and options of one call to cuBLASLt or cuDNN, which also name its plan.
struct Product {
  bool halves;  ///< bf16 rather than float.
  int batch, height, width, size, inputs, outputs;
  /// Finds the weights from `in` and `out`, rather than `out` from the others.
  bool weight_gradient = false;
  /// out = relu(sums + addend + bias), each part if it is asked for.
  bool addend = false, bias = false, relu = false;
  bool weights_per_image = false;

  Index pixels() const { return Index{batch} * height * width; }
  auto operator<=>(const Product&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Maps are NHWC, and weights [outputs, size, size, inputs]. All have one type, the bias too.
struct Operands {
  const void* in;
  const void* weights;
  const void* out;
  const void* addend = nullptr;
  const void* bias = nullptr;
};

}  // namespace forgery::cuda
