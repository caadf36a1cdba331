// Batched matrix products: cuBLAS for floats, and a thread per element for wrapping integers.
#include <algorithm>
#include <cstdint>

#include "devices/cuda/cublas.hpp"
#include "devices/cuda/map.cuh"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::cuda {
namespace {

using kernels::Array;

struct Extents {
  int64_t rows, depth, columns;
};

void multiply_integers(StreamEngine& engine, const Array& result, const Array& left,
                       const Array& right, Extents extents) {
  const kernels::Elements<int64_t> a(left);
  const kernels::Elements<int64_t> b(right);
  map(engine, result, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t row = i / extents.columns;
    const int64_t top = row / extents.rows * extents.depth * extents.columns + i % extents.columns;
    int64_t total = 0;
    for (int64_t k = 0; k < extents.depth; ++k) {
      total = kernels::plus(
          total, kernels::times(a[row * extents.depth + k], b[top + k * extents.columns]));
    }
    return total;
  });
}

cudaDataType_t cublas_type(oc_dtype dtype) {
  if (dtype == OC_FLOAT16) return CUDA_R_16F;
  if (dtype == OC_BFLOAT16) return CUDA_R_16BF;
  return dtype == OC_FLOAT32 ? CUDA_R_32F : CUDA_R_64F;
}

cublasComputeType_t compute_type(oc_dtype dtype, bool tf32) {
  if (dtype == OC_FLOAT64) return CUBLAS_COMPUTE_64F;
  return dtype == OC_FLOAT32 && tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

bool suits_cublas(const Array& array) {
  return array.is_dense() && reinterpret_cast<uintptr_t>(array.data()) % 16 == 0;
}

Array packed(StreamEngine& engine, const Array& factor) {
  if (suits_cublas(factor)) return factor;
  Array dense = engine.scratch(factor.dtype, factor.shape);
  copy(engine, dense, factor);
  return dense;
}

// cuBLAS is column-major, so it sees each matrix transposed, and is asked for right' * left'.
// `result` has the compute type T, so that no partial sum is ever held in half precision.
template <class T>
void gemm(const Gpu& gpu, const Array& result, const Array& left, const Array& right,
          Extents extents) {
  const auto [m, k, n] = extents;
  const T one = 1;
  const T zero = 0;
  const cudaDataType_t factors = cublas_type(left.dtype);
  check(cublasGemmStridedBatchedEx_64(gpu.cublas(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one,  //
                                      right.data(), factors, n, k * n,                        //
                                      left.data(), factors, k, m * k, &zero,                  //
                                      result.data(), cublas_type(result.dtype), n, m * n,     //
                                      result.size() / (m * n), compute_type(left.dtype, gpu.tf32()),
                                      CUBLAS_GEMM_DEFAULT),
        "multiplying matrices");
}

}  // namespace

void StreamEngine::multiply(const Array& result, const Array& left, const Array& right) {
  const Extents extents{left.shape[left.rank() - 2], left.shape.back(), right.shape.back()};
  if (result.size() == 0 || extents.depth == 0) return fill_with_zeros(*this, result);
  const oc_dtype compute = kernels::compute_dtype(left.dtype);
  if (compute == OC_INT64) return multiply_integers(*this, result, left, right, extents);

  const bool direct = result.dtype == compute && suits_cublas(result);
  const Array products = direct ? result : scratch(compute, result.shape);
  const auto product_of = compute == OC_FLOAT64 ? gemm<double> : gemm<float>;
  product_of(gpu_, products, packed(*this, left), packed(*this, right), extents);
  if (!direct) copy(*this, result, products);
}

}  // namespace opconform::cuda
