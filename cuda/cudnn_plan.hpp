#pragma once

// A Product in the terms of cuDNN's graph interface. Nothing here needs a GPU.

#include <algorithm>
#include <optional>
#include <utility>

#include "cudnn_descriptor.hpp"
#include "product.hpp"

namespace forgery::cuda {

/// Ids from `first_virtual` on belong to the floats that pass from one operation to the next.
enum class TensorId : std::int64_t { in = 1, weights, out, addend, bias, first_virtual };

/// cuDNN lists sizes as NCHW whatever the layout, and the strides say that channels come last.
inline Descriptor describe_tensor(TensorId id, bool halves, Index count, Index channels, Index height, Index width) {
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, halves ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT)
      .set_integers(CUDNN_ATTR_TENSOR_DIMENSIONS, {count, channels, height, width})
      .set_integers(CUDNN_ATTR_TENSOR_STRIDES, {height * width * channels, 1, width * channels, channels})
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
      .set_integers(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {vector_bytes})
      .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, id >= TensorId::first_virtual)
      .finalize();
}

inline Descriptor describe_window(int size) {
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set_integers(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {2})
      .set_integers(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {size / 2, size / 2})
      .set_integers(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {size / 2, size / 2})
      .set_integers(CUDNN_ATTR_CONVOLUTION_DILATIONS, {1, 1})
      .set_integers(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {1, 1})
      .finalize();
}

/// out = in + other, or without another, out = relu(in).
inline Descriptor describe_pointwise(const Descriptor& in, const Descriptor* other, const Descriptor& out) {
  Descriptor formula(CUDNN_BACKEND_POINTWISE_DESCRIPTOR), operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
  formula
      .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, other ? CUDNN_POINTWISE_ADD : CUDNN_POINTWISE_RELU_FWD)
      .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
      .finalize();
  operation.set_parts(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, {formula})
      .set_parts(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, {in})
      .set_parts(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, {out})
      .set(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, CUDNN_TYPE_FLOAT, 1.F)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, CUDNN_TYPE_FLOAT, 1.F);
  if (other) operation.set_parts(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, {*other});
  return operation.finalize();
}

inline std::vector<Descriptor> describe_operations(const Product& p) {
  const auto like_out = [&](TensorId id, bool halves) {
    return describe_tensor(id, halves, p.batch, p.outputs, p.height, p.width);
  };
  const Descriptor in = describe_tensor(TensorId::in, p.halves, p.batch, p.inputs, p.height, p.width);
  const Descriptor weights = describe_tensor(TensorId::weights, p.halves, p.outputs, p.inputs, p.size, p.size);
  const Descriptor out = like_out(TensorId::out, p.halves);
  if (p.weight_gradient) {
    return {Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR)
                .set_parts(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, {in})
                .set_parts(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, {weights})
                .set_parts(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, {out})
                .set_parts(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, {describe_window(p.size)})
                .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, CUDNN_TYPE_FLOAT, 1.F)
                .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA, CUDNN_TYPE_FLOAT, 0.F)
                .finalize()};
  }
  int steps_left = p.addend + p.bias + p.relu;
  const auto next_result = [&] {
    return steps_left-- == 0 ? out : like_out(TensorId{static_cast<int>(TensorId::first_virtual) + steps_left}, false);
  };
  Descriptor result = next_result();
  std::vector operations{Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
                             .set_parts(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, {in})
                             .set_parts(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, {weights})
                             .set_parts(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, {result})
                             .set_parts(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, {describe_window(p.size)})
                             .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.F)
                             .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.F)
                             .finalize()};
  const auto append = [&](const Descriptor* other) {
    const Descriptor before = std::exchange(result, next_result());
    operations.push_back(describe_pointwise(before, other, result));
  };
  const Descriptor addend = like_out(TensorId::addend, p.halves);
  const Descriptor bias = describe_tensor(TensorId::bias, p.halves, 1, p.outputs, 1, 1);
  if (p.addend) append(&addend);
  if (p.bias) append(&bias);
  if (p.relu) append(nullptr);
  return operations;
}

/// Whether an engine sums plain products in float, in the same order every time, and needs no compiling first.
inline bool is_suitable(const Descriptor& configuration, bool halves) {
  const Descriptor engine =
      configuration.get_parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  const auto numerics = engine.get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                   std::vector<cudnnBackendNumericalNote_t>(CUDNN_NUMERICAL_NOTE_TYPE_COUNT));
  const auto behaviour = engine.get(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
                                    std::vector<cudnnBackendBehaviorNote_t>(CUDNN_BEHAVIOR_NOTE_TYPE_COUNT));
  const auto inexact = [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC || note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION || note == CUDNN_NUMERICAL_NOTE_FFT ||
           note == CUDNN_NUMERICAL_NOTE_WINOGRAD ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && !halves);  // for floats that means TF32
  };
  return std::ranges::none_of(numerics, inexact) &&
         std::ranges::count(behaviour, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) == 0;
}

/// A GPU at hand, or only the description of one.
struct PlanTarget {
  cudnnHandle_t handle = nullptr;
  std::vector<Descriptor> description;
};

struct ConvolutionPlan {
  Descriptor descriptor;
  std::int64_t workspace_bytes;
};

/// The heuristic's first fit. Timing the candidates would make the last bits differ from one run to the next.
inline std::optional<ConvolutionPlan> plan_convolution(const Product& product, const PlanTarget& target) {
  constexpr std::int64_t max_workspace = std::int64_t{1} << 30;
  const std::vector<Descriptor> operations = describe_operations(product);
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  if (target.handle) graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, target.handle);
  if (!graph.set_parts(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations).try_finalize()) return {};
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    if (mode == CUDNN_HEUR_MODE_FALLBACK && operations.size() > 1)
      break;  // a plain product and one more pass is better
    Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    heuristic.set_parts(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, {graph});
    if (!target.handle) heuristic.set_parts(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, target.description);
    if (!heuristic.set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode).try_finalize()) continue;
    const std::int64_t count = heuristic.count_parts(CUDNN_ATTR_ENGINEHEUR_RESULTS);
    for (const Descriptor& configuration :
         heuristic.get_parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, count)) {
      if (!is_suitable(configuration, product.halves)) continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      if (!target.handle) plan.set_parts(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, target.description);
      if (!plan.set_parts(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, {configuration}).try_finalize()) continue;
      const std::int64_t bytes =
          plan.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, std::vector<std::int64_t>(1)).at(0);
      if (bytes <= max_workspace) return ConvolutionPlan{plan, bytes};
    }
  }
  return {};
}

}  // namespace forgery::cuda
