// A model of the one cuBLAS routine that the cuda device calls. Factors of 16 bits or TF32 go
// through Hopper's matrix unit, and others through a chain of fused multiply-adds.
#include <cublas_v2.h>

#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "devices/cuda_sim/ptx/errors.hpp"
#include "devices/cuda_sim/simulator.hpp"
#include "devices/kernels/narrow_float.hpp"
#include "devices/products/matrix_unit.hpp"

// cuBLAS's handle.
struct cublasContext {
  cudaStream_t stream = nullptr;
};

namespace opconform::cuda_sim {
namespace {

using products::Matrix;

// A multiply-add here takes about as long as this many instructions of the interpreter.
constexpr double kInstructionsPerProduct = 0.25;

// Column-major matrices in device memory.
struct Batch {
  const void* data;
  cudaDataType type;
  int64_t rows, columns, leading, stride;

  int64_t element_bytes() const { return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2; }

  std::byte* column(int64_t matrix, int64_t index) const {
    const uint64_t address =
        std::bit_cast<uint64_t>(data) + (matrix * stride + index * leading) * element_bytes();
    if (address % element_bytes() != 0) throw ptx::Fault("a matrix that is not aligned");
    return simulator().memory.locate(address, rows * element_bytes());
  }
};

template <class T>
T element_at(const std::byte* place, cudaDataType type) {
  T value;
  uint16_t bits = 0;
  if (type != CUDA_R_16F && type != CUDA_R_16BF) {
    std::memcpy(&value, place, sizeof value);
    return value;
  }
  std::memcpy(&bits, place, sizeof bits);
  return type == CUDA_R_16F ? kernels::Float16::decode(bits) : kernels::BFloat16::decode(bits);
}

// Column after column.
template <class T>
std::vector<T> values_of(const Batch& batch, int64_t matrix) {
  std::vector<T> values;
  for (int64_t index = 0; index < batch.columns; ++index) {
    const std::byte* column = batch.column(matrix, index);
    for (int64_t row = 0; row < batch.rows; ++row)
      values.push_back(element_at<T>(column + row * batch.element_bytes(), batch.type));
  }
  return values;
}

void add_product(const Matrix<double>& total, const Matrix<double>& left,
                 const Matrix<double>& right, cudaDataType, cublasComputeType_t) {
  products::add_product(total, left, right);
}

void add_product(const Matrix<float>& total, const Matrix<float>& left, const Matrix<float>& right,
                 cudaDataType factors, cublasComputeType_t compute) {
  if (factors != CUDA_R_32F) {
    return products::kHopper.add_product(factors == CUDA_R_16F ? OC_FLOAT16 : OC_BFLOAT16, total,
                                         left, right);
  }
  if (compute == CUBLAS_COMPUTE_32F) return products::add_product(total, left, right);
  for (const Matrix<float>& factor : {left, right}) {
    for (float& value : std::span(factor.data, factor.rows * factor.columns))
      value = kernels::NarrowFloat<8, 10>::round(value);
  }
  products::kHopperTf32.add_product(OC_FLOAT32, total, left, right);
}

// A column-major matrix is its row-major transpose, so this computes c' = b' a'.
template <class T>
void multiply(const Batch& a, const Batch& b, const Batch& c, int64_t count,
              cublasComputeType_t compute, const void* alpha, const void* beta) {
  if (*static_cast<const T*>(alpha) != 1 || *static_cast<const T*>(beta) != 0)
    throw ptx::Declined("the model of cuBLAS has only alpha 1 and beta 0");
  for (int64_t matrix = 0; matrix < count; ++matrix) {
    std::vector<T> left = values_of<T>(b, matrix);
    std::vector<T> right = values_of<T>(a, matrix);
    std::vector<T> total(c.rows * c.columns);
    add_product(Matrix<T>{total.data(), c.columns, c.rows}, {left.data(), b.columns, b.rows},
                {right.data(), a.columns, a.rows}, a.type, compute);
    for (int64_t index = 0; index < c.columns; ++index)
      std::memcpy(c.column(matrix, index), &total[index * c.rows], c.rows * sizeof(T));
  }
}

// The combinations that cuBLAS documents, among those with a float32 or float64 result.
bool is_modelled(const Batch& a, const Batch& b, const Batch& c, cublasComputeType_t compute) {
  if (a.type != b.type) return false;
  if (compute == CUBLAS_COMPUTE_64F) return a.type == CUDA_R_64F && c.type == CUDA_R_64F;
  if (c.type != CUDA_R_32F) return false;
  if (compute == CUBLAS_COMPUTE_32F_FAST_TF32) return a.type == CUDA_R_32F;
  return compute == CUBLAS_COMPUTE_32F &&
         (a.type == CUDA_R_32F || a.type == CUDA_R_16F || a.type == CUDA_R_16BF);
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int* version) {
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_INVALID_VALUE) return "an invalid extent or leading dimension";
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return "types or transposes that are not modelled";
  return cudaGetErrorString(cudaPeekAtLastError());
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation, int64_t m,
    int64_t n, int64_t k, const void* alpha, const void* a_data, cudaDataType a_type,
    int64_t a_leading, long long a_stride, const void* b_data, cudaDataType b_type,
    int64_t b_leading, long long b_stride, const void* beta, void* c_data, cudaDataType c_type,
    int64_t c_leading, long long c_stride, int64_t count, cublasComputeType_t compute,
    cublasGemmAlgo_t /*algorithm*/) {
  const Batch a{a_data, a_type, m, k, a_leading, a_stride};
  const Batch b{b_data, b_type, k, n, b_leading, b_stride};
  const Batch c{c_data, c_type, m, n, c_leading, c_stride};
  if (a_operation != CUBLAS_OP_N || b_operation != CUBLAS_OP_N || !is_modelled(a, b, c, compute))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  for (const Batch& batch : {a, b, c}) {
    if (std::min({batch.rows, batch.columns, count}) < 0 ||
        batch.leading < std::max<int64_t>(batch.rows, 1))
      return CUBLAS_STATUS_INVALID_VALUE;
  }
  const cudaError_t status = simulator().perform(handle->stream, [&] {
    simulator().budget.spend(kInstructionsPerProduct * count * m * n * k);
    (compute == CUBLAS_COMPUTE_64F ? multiply<double> : multiply<float>)(a, b, c, count, compute,
                                                                         alpha, beta);
  });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // extern "C"

}  // namespace opconform::cuda_sim
