// Stands in for cuDNN's graph interface. Like the library, it puts engines first that the back end must not take.

#include <cudnn_graph.h>

#include <cstring>
#include <map>

#include "arrays.hpp"
#include "emulator.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct cudnnContext {
  cudaStream_t stream = nullptr;
};

namespace forgery::emulator {
namespace {

using Numbers = std::vector<std::int64_t>;

struct Node {
  cudnnBackendDescriptorType_t kind;
  bool finalized = false;
  std::map<cudnnBackendAttributeName_t, Numbers> attributes;

  std::int64_t number(cudnnBackendAttributeName_t name) const { return attributes.at(name).at(0); }
  const Node& part(cudnnBackendAttributeName_t name, std::size_t index = 0) const {
    return *__builtin_bit_cast(const Node*, attributes.at(name).at(index));
  }
};

Node& node_of(void* descriptor) { return *static_cast<Node*>(descriptor); }

std::size_t bytes_of(cudnnBackendAttributeType_t type) {
  const bool is_long = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_HANDLE ||
                       type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  return is_long ? 8 : type == CUDNN_TYPE_BOOLEAN ? 1 : 4;
}

const std::vector<Numbers> engine_notes{
    {CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC}, {CUDNN_NUMERICAL_NOTE_TENSOR_CORE}, {}};
constexpr std::int64_t engine_workspace_bytes = 128;

/// The tensors of one execution.
struct Execution {
  std::map<std::int64_t, const void*> pointers;
  bool tensor_cores;
  std::map<std::int64_t, std::vector<double>> passed_on;
  std::size_t uses = 0;

  /// As NHWC.
  Array array(const Node& tensor) {
    const Numbers &sizes = tensor.attributes.at(CUDNN_ATTR_TENSOR_DIMENSIONS),
                  &strides = tensor.attributes.at(CUDNN_ATTR_TENSOR_STRIDES);
    const Array nchw{pointers.at(tensor.number(CUDNN_ATTR_TENSOR_UNIQUE_ID)),
                     tensor.number(CUDNN_ATTR_TENSOR_DATA_TYPE) == CUDNN_DATA_BFLOAT16,
                     {sizes[0], sizes[1], sizes[2], sizes[3]},
                     {strides[0], strides[1], strides[2], strides[3]}};
    require(nchw.aligned() && sizes[1] * (nchw.halves ? 2 : 4) % 16 == 0,
            "cuDNN was given a tensor that is not aligned");
    ++uses;
    return nchw.permuted(0, 2, 3, 1);
  }

  Array map(const Node& tensor) {
    const Array values = array(tensor);
    require(values.halves || !tensor_cores, "cuDNN was asked to multiply floats as TF32");
    return values;
  }

  void write(const Node& tensor, const std::vector<double>& values) {
    if (tensor.number(CUDNN_ATTR_TENSOR_IS_VIRTUAL) == 0) return array(tensor).write(values);
    passed_on[tensor.number(CUDNN_ATTR_TENSOR_UNIQUE_ID)] = values;
  }

  void run(const Node& operation) {
    if (operation.kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR) {
      const Array weights = array(operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W)).permuted(1, 2, 3, 0);
      write(operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y),
            convolved(map(operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X)), weights));
    } else if (operation.kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR) {
      const Array x = map(operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X));
      const Array weights = array(operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW)).permuted(1, 2, 3, 0);
      const std::vector<double> values = x.read(),
                                gradient = array(operation.part(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY)).read();
      std::vector<double> sums(weights.count());
      launch(reference_device(),
             kernel::ConvWeightGradient<double>{input_of(x, values, weights.sizes[0]), gradient.data(),
                                                static_cast<int>(weights.sizes[3]), sums.data()});
      weights.write(sums);
    } else {
      std::vector<double> values =
          passed_on.at(operation.part(CUDNN_ATTR_OPERATION_POINTWISE_XDESC).number(CUDNN_ATTR_TENSOR_UNIQUE_ID));
      const bool adds =
          operation.part(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR).number(CUDNN_ATTR_POINTWISE_MODE) ==
          CUDNN_POINTWISE_ADD;
      adds ? add_repeated(values, array(operation.part(CUDNN_ATTR_OPERATION_POINTWISE_BDESC)).read()) : rectify(values);
      write(operation.part(CUDNN_ATTR_OPERATION_POINTWISE_YDESC), values);
    }
  }
};

}  // namespace

extern "C" {

const char* cudnnGetErrorString(cudnnStatus_t) { return "an error in the emulator"; }
void cudnnGetLastErrorString(char*, size_t) {}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind, cudnnBackendDescriptor_t* descriptor) {
  *descriptor = new Node{kind};
  return CUDNN_STATUS_SUCCESS;
}
cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  delete &node_of(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void* values) {
  if (node_of(descriptor).finalized) return CUDNN_STATUS_NOT_INITIALIZED;
  Numbers& numbers = node_of(descriptor).attributes[name] = Numbers(count);
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(&numbers[i], static_cast<const char*>(values) + i * bytes_of(type), bytes_of(type));
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR && !node_of(descriptor).part(name, i).finalized)
      return CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  Node& node = node_of(descriptor);
  if (node.kind == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR &&
      node.attributes.at(CUDNN_ATTR_OPERATIONGRAPH_OPS).size() > 1 && !machine().fuses) {
    return CUDNN_STATUS_NOT_SUPPORTED_GRAPH_PATTERN;
  }
  if (node.kind == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
    node.attributes[CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE] = {engine_workspace_bytes};
  node.attributes[CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE] = {};
  node.finalized = true;
  return CUDNN_STATUS_SUCCESS;
}

/// An engine and its configuration are copies of the heuristic, with numerical notes.
cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room, int64_t* count, void* values) {
  const Node& node = node_of(descriptor);
  if (!node.finalized) return CUDNN_STATUS_NOT_INITIALIZED;
  const bool lists_engines = name == CUDNN_ATTR_ENGINEHEUR_RESULTS;
  *count = lists_engines                         ? std::ssize(engine_notes)
           : name == CUDNN_ATTR_ENGINECFG_ENGINE ? 1
                                                 : std::ssize(node.attributes.at(name));
  for (int64_t i = 0; i < std::min(room, *count); ++i) {
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
      Node& part = node_of(static_cast<void**>(values)[i]);
      part = {part.kind, true, node.attributes};
      if (lists_engines) part.attributes[CUDNN_ATTR_ENGINE_NUMERICAL_NOTE] = engine_notes[i];
    } else {
      std::memcpy(static_cast<char*>(values) + i * bytes_of(type), &node.attributes.at(name)[i], bytes_of(type));
    }
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, cudnnBackendDescriptor_t pack) {
  const Node &engine = node_of(plan).part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG), &arguments = node_of(pack);
  const Numbers& notes = engine.attributes.at(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE);
  if (notes == engine_notes[0] || !arguments.finalized) return CUDNN_STATUS_BAD_PARAM;
  Execution prepared{.tensor_cores = notes == engine_notes[1]};
  for (std::size_t i = 0; const std::int64_t id : arguments.attributes.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS)) {
    prepared.pointers[id] =
        __builtin_bit_cast(void*, arguments.attributes.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(i++));
  }
  cudaMemsetAsync(__builtin_bit_cast(void*, arguments.number(CUDNN_ATTR_VARIANT_PACK_WORKSPACE)), 0xff,
                  engine_workspace_bytes, handle->stream);
  enqueue(handle->stream, [prepared, graph = &engine.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)] {
    Execution execution = prepared;
    for (std::size_t i = 0; i < graph->attributes.at(CUDNN_ATTR_OPERATIONGRAPH_OPS).size(); ++i) {
      execution.run(graph->part(CUDNN_ATTR_OPERATIONGRAPH_OPS, i));
    }
    return execution.uses == execution.pointers.size();
  });
  return CUDNN_STATUS_SUCCESS;
}

}  // extern "C"
}  // namespace forgery::emulator
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
