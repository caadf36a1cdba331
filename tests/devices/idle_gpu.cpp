// Stands in for the CUDA runtime and cuBLAS, so that the cuda device's host code runs without a
// GPU. Kernels do nothing, and the host crashes if it touches device memory. Calls that break a
// documented rule get the error that the real libraries give.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace {

cudaError_t last_error = cudaSuccess;
dim3 next_grid;
dim3 next_block;

// Turns a host address into a device one, which lies outside the process, and back.
void* toggle_address_space(const void* address) {
  return std::bit_cast<void*>(std::bit_cast<uintptr_t>(address) ^ (uintptr_t{1} << 54));
}

cudaError_t launch(dim3 grid, dim3 block) {
  if (grid.x > 0 && grid.x <= INT32_MAX && block.x > 0 && block.x <= 1024) return cudaSuccess;
  return last_error = cudaErrorInvalidConfiguration;
}

template <class T, class Value>
cudaError_t answer(T* target, Value value) {
  *target = value;
  return cudaSuccess;
}

}  // namespace

extern "C" {

// What nvcc's generated code calls.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
void** __cudaRegisterFatBinary() { return nullptr; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}
cudaError_t __cudaGetKernel() { return cudaSuccess; }
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block) {
  next_grid = grid;
  next_block = block;
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block) {
  *grid = next_grid;
  return answer(block, next_block);
}
cudaError_t __cudaLaunchKernel(void*, dim3 grid, dim3 block) { return launch(grid, block); }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

cudaError_t cudaLaunchKernel(const void*, dim3 grid, dim3 block, void**, size_t, cudaStream_t) {
  return launch(grid, block);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void*, void**) {
  return launch(config->gridDim, config->blockDim);
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  *attributes = {};
  return answer(&attributes->ptxVersion, 90);
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorName(cudaError_t) { return "cudaError"; }
const char* cudaGetErrorString(cudaError_t) { return "refused by the idle GPU"; }

cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* ordinal) { return answer(ordinal, 0); }
cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp*, int) { return cudaSuccess; }
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  return answer(value, attribute == cudaDevAttrComputeMode ? cudaComputeModeExclusiveProcess : 0);
}
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t*, unsigned) { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t*, int) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMalloc(void** memory, size_t bytes) {
  void* block = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  if (block == nullptr) return last_error = cudaErrorMemoryAllocation;
  return answer(memory, toggle_address_space(std::memset(block, 0, bytes)));
}
cudaError_t cudaFree(void* memory) {
  std::free(toggle_address_space(memory));
  return cudaSuccess;
}
cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t) {
  return cudaMalloc(memory, bytes);
}
cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return cudaFree(memory); }
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t) {
  const bool uploads = kind == cudaMemcpyHostToDevice;
  std::memcpy(uploads ? toggle_address_space(target) : target,
              uploads ? source : toggle_address_space(source), bytes);
  return cudaSuccess;
}

const char* cublasGetStatusString(cublasStatus_t) { return "refused by the idle GPU"; }
cublasStatus_t cublasCreate(cublasHandle_t*) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasDestroy(cublasHandle_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasGetVersion(cublasHandle_t, int*) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasGemmStridedBatchedEx_64(cublasHandle_t, cublasOperation_t, cublasOperation_t,
                                             int64_t m, int64_t, int64_t k, const void*,
                                             const void*, cudaDataType a, int64_t lda, long long,
                                             const void*, cudaDataType b, int64_t ldb, long long,
                                             const void*, void*, cudaDataType c, int64_t ldc,
                                             long long, int64_t, cublasComputeType_t compute,
                                             cublasGemmAlgo_t) {
  if (lda < m || ldb < k || ldc < m || lda < 1 || ldb < 1) return CUBLAS_STATUS_INVALID_VALUE;
  const bool is_double = compute == CUBLAS_COMPUTE_64F;
  const bool fits =
      a == b && (a == CUDA_R_64F) == is_double && (c == a || (c == CUDA_R_32F && !is_double));
  return fits ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

}  // extern "C"
