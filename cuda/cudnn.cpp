#include "cudnn.hpp"

#include <map>
#include <optional>

#include "cudnn_plan.hpp"
#include "gpu.hpp"

namespace forgery::cuda {

struct Cudnn::State {
  Owned<cudnnHandle_t, cudnnStatus_t> handle;
  std::map<Product, std::optional<ConvolutionPlan>> plans;

  const std::optional<ConvolutionPlan>& plan_for(const Product& product) {
    const auto known = plans.find(product);
    return (known != plans.end() ? known : plans.emplace(product, plan_convolution(product, {handle.get()})).first)
        ->second;
  }
};

Cudnn::Cudnn() {
  cudnnHandle_t handle = nullptr;
  CALL_CUDNN(cudnnCreate, &handle);
  state_ = std::make_unique<State>(State{{handle, CUDNN(cudnnDestroy)}});
}

Cudnn::~Cudnn() = default;

bool Cudnn::supports(const Product& product) { return state_->plan_for(product).has_value(); }

void Cudnn::run(Gpu& gpu, const Product& p, const Operands& operands) {
  const std::optional<ConvolutionPlan>& plan = state_->plan_for(p);
  if (!plan) {
    fail(ErrorCode::device_unavailable, "cuDNN has no exact, deterministic engine for a ", p.size, "x", p.size,
         " convolution of ", p.inputs, " to ", p.outputs, " channels at ", p.batch, "x", p.height, "x", p.width);
  }
  std::vector<TensorId> ids;
  std::vector<const void*> pointers;
  for (const auto& [id, pointer] : {std::pair{TensorId::in, operands.in},
                                    {TensorId::weights, operands.weights},
                                    {TensorId::out, operands.out},
                                    {TensorId::addend, operands.addend},
                                    {TensorId::bias, operands.bias}}) {
    if (pointer == nullptr) continue;
    ids.push_back(id);
    pointers.push_back(pointer);
  }
  const Scratch<std::byte> workspace(gpu, plan->workspace_bytes);
  Descriptor arguments(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  arguments.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids)
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers)
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace.data())
      .finalize();
  CALL_CUDNN(cudnnSetStream, state_->handle.get(), gpu.stream());
  CALL_CUDNN(cudnnBackendExecute, state_->handle.get(), plan->descriptor.raw(), arguments.raw());
}

}  // namespace forgery::cuda
