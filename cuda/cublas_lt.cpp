// cuBLASLt counts in columns, so it sees each of our row-major matrices transposed:
//   out'[outputs, pixels]      = (weights'[inputs, outputs])^T in'[inputs, pixels]
//   gradient'[outputs, inputs] = out'[outputs, pixels] (in'[inputs, pixels])^T

#include "cublas_lt.hpp"

#include <cublasLt.h>

#include <map>

#include "gpu.hpp"
#include "libraries.hpp"

#define CUBLAS(FUNCTION) FORGERY_LOADED(Library::cublas_lt, FUNCTION)
#define CALL_CUBLAS(FUNCTION, ...) check_cublas(CUBLAS(FUNCTION)(__VA_ARGS__), #FUNCTION)

namespace forgery::cuda {
namespace {

constexpr std::uint64_t max_matmul_workspace = 32 << 20;  // what NVIDIA recommends from Hopper on

void check_cublas(cublasStatus_t status, const char* function) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::device_unavailable, function,
       " failed: ", CUBLAS(cublasLtGetStatusString)(status));
}

using Layout = Owned<cublasLtMatrixLayout_t, cublasStatus_t>;
using Matmul = Owned<cublasLtMatmulDesc_t, cublasStatus_t>;
using Preference = Owned<cublasLtMatmulPreference_t, cublasStatus_t>;

Layout make_layout(bool halves, std::int64_t rows, std::int64_t columns, std::int32_t batch) {
  cublasLtMatrixLayout_t raw = nullptr;
  CALL_CUBLAS(cublasLtMatrixLayoutCreate, &raw, halves ? CUDA_R_16BF : CUDA_R_32F, rows, columns, rows);
  Layout layout(raw, CUBLAS(cublasLtMatrixLayoutDestroy));
  if (batch > 1) {
    const std::int64_t stride = rows * columns;
    CALL_CUBLAS(cublasLtMatrixLayoutSetAttribute, raw, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch, sizeof batch);
    CALL_CUBLAS(cublasLtMatrixLayoutSetAttribute, raw, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
                sizeof stride);
  }
  return layout;
}

template <class Value>
void set_attribute(const Matmul& matmul, cublasLtMatmulDescAttributes_t name, Value value) {
  CALL_CUBLAS(cublasLtMatmulDescSetAttribute, matmul.get(), name, &value, sizeof value);
}

Matmul make_matmul(const Product& p) {
  cublasLtMatmulDesc_t raw = nullptr;
  CALL_CUBLAS(cublasLtMatmulDescCreate, &raw, CUBLAS_COMPUTE_32F, CUDA_R_32F);  // TF32 would be 32F_FAST_TF32
  Matmul matmul(raw, CUBLAS(cublasLtMatmulDescDestroy));
  set_attribute<std::int32_t>(matmul, p.weight_gradient ? CUBLASLT_MATMUL_DESC_TRANSB : CUBLASLT_MATMUL_DESC_TRANSA,
                              CUBLAS_OP_T);
  // Its GELU is the tanh approximation, so it is never used.
  set_attribute<std::uint32_t>(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE,
                               p.bias ? (p.relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS)
                                      : (p.relu ? CUBLASLT_EPILOGUE_RELU : CUBLASLT_EPILOGUE_DEFAULT));
  // The heuristic reads only the alignment of this pointer.
  if (p.bias) set_attribute(matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, std::uintptr_t{vector_bytes});
  return matmul;
}

Preference make_preference() {
  cublasLtMatmulPreference_t raw = nullptr;
  CALL_CUBLAS(cublasLtMatmulPreferenceCreate, &raw);
  Preference preference(raw, CUBLAS(cublasLtMatmulPreferenceDestroy));
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
    CALL_CUBLAS(cublasLtMatmulPreferenceSetAttribute, raw, name, &value, sizeof value);
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, max_matmul_workspace);
  // A split sum is kept in float, and added up in a step of its own.
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  for (const auto name : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    prefer(name, std::uint32_t{vector_bytes});
  }
  return preference;
}

struct MatmulPlan {
  Matmul matmul;
  Layout a, b, result;
  cublasLtMatmulHeuristicResult_t choice{};
  bool found = false;
};

MatmulPlan make_matmul_plan(cublasLtHandle_t handle, const Product& p) {
  const int batch = p.weights_per_image ? p.batch : 1;
  Layout in = make_layout(p.halves, p.inputs, p.pixels() / batch, batch);
  Layout out = make_layout(p.halves, p.outputs, p.pixels() / batch, batch);
  MatmulPlan plan = p.weight_gradient ? MatmulPlan{make_matmul(p), std::move(out), std::move(in),
                                                   make_layout(false, p.outputs, p.inputs, 1)}
                                      : MatmulPlan{make_matmul(p), make_layout(p.halves, p.inputs, p.outputs, batch),
                                                   std::move(in), std::move(out)};
  int count = 0;
  const cublasStatus_t status =
      CUBLAS(cublasLtMatmulAlgoGetHeuristic)(handle, plan.matmul.get(), plan.a.get(), plan.b.get(), plan.result.get(),
                                             plan.result.get(), make_preference().get(), 1, &plan.choice, &count);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return plan;
  check_cublas(status, "cublasLtMatmulAlgoGetHeuristic");
  plan.found = count > 0 && plan.choice.state == CUBLAS_STATUS_SUCCESS;
  return plan;
}

}  // namespace

struct CublasLt::State {
  Owned<cublasLtHandle_t, cublasStatus_t> handle;
  std::map<Product, MatmulPlan> plans;

  const MatmulPlan& plan_for(const Product& product) {
    const auto known = plans.find(product);
    return (known != plans.end() ? known : plans.emplace(product, make_matmul_plan(handle.get(), product)).first)
        ->second;
  }
};

CublasLt::CublasLt() {
  cublasLtHandle_t handle = nullptr;
  CALL_CUBLAS(cublasLtCreate, &handle);
  state_ = std::make_unique<State>(State{{handle, CUBLAS(cublasLtDestroy)}});
}

CublasLt::~CublasLt() = default;

bool CublasLt::supports(const Product& product) { return state_->plan_for(product).found; }

void CublasLt::run(Gpu& gpu, const Product& product, const Operands& operands) {
  const MatmulPlan& plan = state_->plan_for(product);
  if (!plan.found) {
    fail(ErrorCode::device_unavailable, "cuBLASLt has no algorithm for ", product.pixels(), " pixels of ",
         product.inputs, " inputs and ", product.outputs, " outputs");
  }
  if (product.bias) set_attribute(plan.matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, operands.bias);
  const void* a = product.weight_gradient ? operands.out : operands.weights;
  void* result = const_cast<void*>(product.weight_gradient ? operands.weights : operands.out);
  const float alpha = 1, beta = product.addend || product.weight_gradient ? 1 : 0;
  const Scratch<std::byte> workspace(gpu,
                                     static_cast<Index>(plan.choice.workspaceSize));  // aligned to 256, as it must be
  CALL_CUBLAS(cublasLtMatmul, state_->handle.get(), plan.matmul.get(), &alpha, a, plan.a.get(), operands.in,
              plan.b.get(), &beta, product.addend ? operands.addend : result, plan.result.get(), result,
              plan.result.get(), &plan.choice.algo, workspace.data(), plan.choice.workspaceSize, gpu.stream());
}

}  // namespace forgery::cuda
