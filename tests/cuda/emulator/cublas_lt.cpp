// Stands in for cuBLASLt: D = op(A) op(B) + beta C, on matrices in column order. It accepts only what tensor cores do.

#include <cublasLt.h>

#include <cstring>
#include <map>

#include "arrays.hpp"
#include "emulator.hpp"

namespace forgery::emulator {
namespace {

struct Attributes {
  std::map<int, std::int64_t> values;

  std::int64_t get(int name, std::int64_t otherwise = 0) const {
    return values.contains(name) ? values.at(name) : otherwise;
  }
};

template <class Handle>
cublasStatus_t create_attributes(Handle* handle, const Attributes& attributes = {}) {
  *handle = reinterpret_cast<Handle>(new Attributes(attributes));
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t destroy_attributes(void* handle) {
  delete static_cast<Attributes*>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

Attributes& attributes_of(void* handle) { return *static_cast<Attributes*>(handle); }

/// As in the library, the caller must state an attribute's true size.
cublasStatus_t set_sized(void* handle, int name, const void* value, std::size_t bytes, bool is_long) {
  if (bytes != (is_long ? 8 : 4)) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&(attributes_of(handle).values[name] = 0), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

/// One matrix of a batch, as [1, 1, columns, rows] after the optional transposition.
Array matrix_of(const void* data, const Attributes& layout, Index image, bool transposed = false) {
  const bool halves = layout.get(CUBLASLT_MATRIX_LAYOUT_TYPE) == CUDA_R_16BF;
  const Index offset = image * layout.get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET) * (halves ? 2 : 4);
  const Array matrix{static_cast<const char*>(data) + offset,
                     halves,
                     {1, 1, layout.get(CUBLASLT_MATRIX_LAYOUT_COLS), layout.get(CUBLASLT_MATRIX_LAYOUT_ROWS)},
                     {0, 0, layout.get(CUBLASLT_MATRIX_LAYOUT_LD), 1}};
  return transposed ? matrix.permuted(0, 1, 3, 2) : matrix;
}

bool multiply_matrices(const Attributes& matmul, const Array& a, const Array& b, float beta, const Array& c,
                       const Array& d) {
  if (a.sizes[2] != b.sizes[3] || a.sizes[3] != d.sizes[3] || b.sizes[2] != d.sizes[2] || a.halves != b.halves)
    return false;
  if (!a.aligned() || !b.aligned() || !c.aligned() || !d.aligned()) return false;
  std::vector<double> values = convolved(b, a);
  if (beta != 0) add_repeated(values, c.read(), beta);
  const std::int64_t epilogue = matmul.get(CUBLASLT_MATMUL_DESC_EPILOGUE);
  if ((epilogue & CUBLASLT_EPILOGUE_BIAS) != 0) {
    const Array bias{__builtin_bit_cast(void*, matmul.get(CUBLASLT_MATMUL_DESC_BIAS_POINTER)),
                     d.halves,
                     {1, 1, 1, d.sizes[3]},
                     {0, 0, 0, 1}};
    if (!bias.aligned()) return false;
    add_repeated(values, bias.read());
  }
  if ((epilogue & CUBLASLT_EPILOGUE_RELU) != 0) rectify(values);
  d.write(values);
  return true;
}

constexpr std::size_t matmul_workspace_bytes = 256;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

const char* cublasLtGetStatusString(cublasStatus_t) { return "an error in the emulator"; }
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create_attributes(handle); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy_attributes(handle); }

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t pitch) {
  if (pitch < static_cast<int64_t>(rows) || pitch * (type == CUDA_R_16BF ? 2 : 4) % 16 != 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  return create_attributes(layout, {{{CUBLASLT_MATRIX_LAYOUT_TYPE, type},
                                     {CUBLASLT_MATRIX_LAYOUT_ROWS, rows},
                                     {CUBLASLT_MATRIX_LAYOUT_COLS, columns},
                                     {CUBLASLT_MATRIX_LAYOUT_LD, pitch}}});
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) { return destroy_attributes(layout); }
cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t name,
                                                const void* value, size_t bytes) {
  return set_sized(layout, name, value, bytes, name == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* matmul, cublasComputeType_t sums, cudaDataType_t scale) {
  return sums == CUBLAS_COMPUTE_32F && scale == CUDA_R_32F ? create_attributes(matmul) : CUBLAS_STATUS_NOT_SUPPORTED;
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t matmul) { return destroy_attributes(matmul); }
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmul, cublasLtMatmulDescAttributes_t name,
                                              const void* value, size_t bytes) {
  return set_sized(matmul, name, value, bytes, name == CUBLASLT_MATMUL_DESC_BIAS_POINTER);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return create_attributes(preference);
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy_attributes(preference);
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t name, const void* value,
                                                    size_t bytes) {
  return set_sized(preference, name, value, bytes, name == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t matmul, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t results[], int* count) {
  if (!machine().fuses && attributes_of(matmul).get(CUBLASLT_MATMUL_DESC_EPILOGUE) != CUBLASLT_EPILOGUE_DEFAULT) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  results[0] = {.workspaceSize = matmul_workspace_bytes, .state = CUBLAS_STATUS_SUCCESS};
  *count = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t description, const void* alpha, const void* a,
                              cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout,
                              const void* beta, const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t*, void* workspace,
                              size_t bytes, cudaStream_t stream) {
  if (*static_cast<const float*>(alpha) != 1 || bytes < matmul_workspace_bytes) return CUBLAS_STATUS_INVALID_VALUE;
  const Attributes matmul = attributes_of(description);
  const std::int64_t batch = attributes_of(d_layout).get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1);
  for (void* layout : {a_layout, b_layout, c_layout}) {
    if (attributes_of(layout).get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1) != batch) return CUBLAS_STATUS_INVALID_VALUE;
  }
  cudaMemsetAsync(workspace, 0xff, bytes, stream);
  for (Index image = 0; image < batch; ++image) {
    const std::array operands{
        matrix_of(a, attributes_of(a_layout), image, matmul.get(CUBLASLT_MATMUL_DESC_TRANSA) == CUBLAS_OP_T),
        matrix_of(b, attributes_of(b_layout), image, matmul.get(CUBLASLT_MATMUL_DESC_TRANSB) == CUBLAS_OP_T),
        matrix_of(c, attributes_of(c_layout), image), matrix_of(d, attributes_of(d_layout), image)};
    enqueue(stream, [=, keep = *static_cast<const float*>(beta)] {
      return multiply_matrices(matmul, operands[0], operands[1], keep, operands[2], operands[3]);
    });
  }
  return CUBLAS_STATUS_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

}  // namespace forgery::emulator
