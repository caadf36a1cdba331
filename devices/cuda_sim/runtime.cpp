// As much of the CUDA runtime as the cuda device, CUB and nvcc's generated code call.
#include <cuda_runtime_api.h>

#include <bit>
#include <cstring>

#include "devices/cuda_sim/fatbin.hpp"
#include "devices/cuda_sim/ptx/addresses.hpp"
#include "devices/cuda_sim/ptx/errors.hpp"
#include "devices/cuda_sim/simulator.hpp"

namespace opconform::cuda_sim {
namespace {

// What stood between <<< and >>>.
cudaLaunchConfig_t pending_launch;

template <class T, class Value>
cudaError_t answer(T* target, Value value) {
  *target = value;
  return cudaSuccess;
}

cudaError_t synchronize(cudaStream_t stream) {
  return simulator().perform(stream, [] {});
}

// One side of a copy, as the host can reach it.
void* reachable(const void* pointer, size_t bytes, bool is_on_device) {
  const auto address = std::bit_cast<uint64_t>(pointer);
  if (is_on_device) return simulator().memory.locate(address, bytes);
  if (ptx::space_of(address) != ptx::Space::kHost)
    throw ptx::Fault("a device pointer for the host's side of a copy");
  return const_cast<void*>(pointer);
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(
      &simulator().units.emplace_back(TranslationUnit{embedded_ptx(wrapper)}));
}
void __cudaRegisterFunction(void** unit, const char* stub, char* /*device_function*/,
                            const char* name) {
  simulator().kernels[stub] = {reinterpret_cast<TranslationUnit*>(unit), name};
}
void __cudaRegisterFatBinaryEnd() {}
char __cudaInitModule() { return 1; }
void __cudaUnregisterFatBinary() {}
// The host never asks for a variable's address.
void __cudaRegisterVar() {}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  pending_launch = {grid, block, shared, stream};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared,
                                       cudaStream_t* stream) {
  *grid = pending_launch.gridDim;
  *block = pending_launch.blockDim;
  *shared = pending_launch.dynamicSmemBytes;
  return answer(stream, pending_launch.stream);
}
cudaError_t __cudaGetKernel(const void** kernel, const void* stub) { return answer(kernel, stub); }
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared, cudaStream_t stream) {
  return simulator().launch(kernel, grid, block, arguments, shared, stream);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel,
                                void** arguments) {
  return cudaLaunchKernel(kernel, launch->gridDim, launch->blockDim, arguments,
                          launch->dynamicSmemBytes, launch->stream);
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return simulator().attributes_of(kernel, *attributes);
}

cudaError_t cudaGetLastError() { return simulator().last_error(true); }
cudaError_t cudaPeekAtLastError() { return simulator().last_error(false); }
const char* cudaGetErrorString(cudaError_t status) { return simulator().message_for(status); }
const char* cudaGetErrorName(cudaError_t status) {
  return status == cudaErrorLaunchFailure ? "cudaErrorLaunchFailure" : "another error";
}

cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* ordinal) { return answer(ordinal, 0); }
cudaError_t cudaSetDevice(int /*ordinal*/) { return cudaSuccess; }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*ordinal*/) {
  *properties = {};
  return answer(&properties->major, 9);
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*ordinal*/) {
  if (attribute == cudaDevAttrComputeMode) return answer(value, cudaComputeModeDefault);
  if (attribute == cudaDevAttrMaxGridDimX) return answer(value, INT32_MAX);
  return simulator().fail(cudaErrorInvalidValue, "an attribute that is not modelled");
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return answer(stream, simulator().stream());
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return synchronize(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return synchronize(stream); }
cudaError_t cudaDeviceSynchronize() { return synchronize(simulator().stream()); }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int /*ordinal*/) {
  return answer(pool, nullptr);
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t stream) {
  return simulator().perform(
      stream, [&] { *memory = std::bit_cast<void*>(simulator().memory.allocate(bytes)); });
}
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return simulator().perform(stream,
                             [&] { simulator().memory.free(std::bit_cast<uint64_t>(memory)); });
}
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return simulator().perform(stream, [&] {
    if (bytes == 0) return;
    std::memcpy(reachable(target, bytes, kind != cudaMemcpyDeviceToHost),
                reachable(source, bytes, kind != cudaMemcpyHostToDevice), bytes);
  });
}

}  // extern "C"

}  // namespace opconform::cuda_sim
