#include <algorithm>
#include <cstddef>
#include <opconform/errors.hpp>

#include "devices/cuda/cublas.hpp"
#include "devices/cuda/gpu.hpp"
#include "devices/cuda/status.hpp"

namespace opconform::cuda {
namespace {

// Its attributes can be read only if this build has code that the GPU can run.
__global__ void probe() {}

void require_available(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw Unavailable(std::string(action) + ": " + cudaGetErrorString(status));
}

void select_gpu(int ordinal) {
  int count = 0;
  require_available(cudaGetDeviceCount(&count), "no usable CUDA driver or GPU");
  if (ordinal >= count) {
    throw Unavailable("device=" + std::to_string(ordinal) + ", but the number of GPUs is " +
                      std::to_string(count));
  }
  require_available(cudaSetDevice(ordinal), "selecting the GPU");
  cudaFuncAttributes attributes{};
  require_available(cudaFuncGetAttributes(&attributes, probe),
                    "loading kernels (is this GPU among CMAKE_CUDA_ARCHITECTURES?)");
}

// By default the pool hands its memory back at every synchronisation, that is, after every case.
void keep_memory_pooled(int ordinal) {
  cudaMemPool_t pool = nullptr;
  require_available(cudaDeviceGetDefaultMemPool(&pool, ordinal), "stream-ordered allocation");
  uint64_t kept_bytes = uint64_t{256} << 20;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "configuring the memory pool");
}

}  // namespace

// A deleter cannot throw. A sticky error comes up again at the next checked call.
void Gpu::Release::operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
void Gpu::Release::operator()(cublasContext* handle) const { cublasDestroy(handle); }

Gpu::Gpu(int ordinal, bool tf32) : ordinal_(ordinal), tf32_(tf32) {
  select_gpu(ordinal);
  keep_memory_pooled(ordinal);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  stream_.reset(stream);
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), "starting cuBLAS");
  cublas_.reset(handle);
  check(cublasSetStream(handle, stream), "giving cuBLAS the stream");
}

void* Gpu::allocate(uint64_t bytes) {
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, std::max<uint64_t>(bytes, 1), stream()), "allocating memory");
  return memory;
}

void Gpu::free(void* handle) noexcept { cudaFreeAsync(handle, stream()); }

void Gpu::upload(void* handle, uint64_t offset, const void* source, uint64_t bytes) {
  check(cudaMemcpyAsync(static_cast<std::byte*>(handle) + offset, source, bytes,
                        cudaMemcpyHostToDevice, stream()),
        "uploading");
  synchronize();
}

void Gpu::download(void* handle, uint64_t offset, void* target, uint64_t bytes) {
  check(cudaMemcpyAsync(target, static_cast<std::byte*>(handle) + offset, bytes,
                        cudaMemcpyDeviceToHost, stream()),
        "downloading");
  synchronize();
}

void Gpu::synchronize() { check(cudaStreamSynchronize(stream()), "waiting for the stream"); }

std::string Gpu::architecture() const {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal_), "reading the GPU's properties");
  return "sm_" + std::to_string(10 * properties.major + properties.minor);
}

std::string Gpu::libraries() const {
  int runtime = 0;
  int blas = 0;
  check(cudaRuntimeGetVersion(&runtime), "reading the runtime's version");
  check(cublasGetVersion(cublas(), &blas), "reading cuBLAS's version");
  using std::to_string;
  return "cuda=" + to_string(runtime / 1000) + "." + to_string(runtime % 1000 / 10) +
         " cublas=" + to_string(blas / 10000) + "." + to_string(blas % 10000 / 100) + "." +
         to_string(blas % 100);
}

}  // namespace opconform::cuda
