// neg as a CUDA kernel, with the bug that the option fault= names. It runs on the simulated GPU.
#include <opconform/device.hpp>
#include <vector>

#include "devices/cuda/gpu.hpp"
#include "devices/cuda/status.hpp"

namespace {

constexpr int kThreads = 64;

// Each thread stores what its mirror image in the block has loaded.
template <bool kWaits>
__global__ void __launch_bounds__(kThreads)
    negate_through_tile(float* y, const float* x, int size) {
  __shared__ float tile[kThreads];
  const int first = blockIdx.x * kThreads;
  const int mirror = kThreads - 1 - threadIdx.x;
  if (first + threadIdx.x < size) tile[threadIdx.x] = x[first + threadIdx.x];
  if (kWaits) __syncthreads();
  if (first + mirror < size) y[first + mirror] = -tile[mirror];
}

// Right whenever threads run in ascending order: each also spoils the next one's element.
__global__ void negate_with_race(float* y, const float* x, int size) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i + 1 < size) y[i + 1] = 0;
  if (i < size) y[i] = -x[i];
}

// Right too, but its whole last block uses scratch memory that has `size` elements.
__global__ void negate_with_overrun(float* y, const float* x, int size, volatile float* scratch) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  scratch[i] = i < size ? x[i] : 0;
  if (i < size) y[i] = -scratch[i];
}

void negate(opconform::cuda::Gpu& gpu, const std::string& fault, const opconform::Call& call) {
  const opconform::Tensor input = call.input(0);
  const auto* x = static_cast<const float*>(input.data());
  auto* y = static_cast<float*>(call.result(0, OC_FLOAT32, input.shape()).data());
  const int size = static_cast<int>(input.size());
  if (size == 0) return;
  const int blocks = (size + kThreads - 1) / kThreads;
  const cudaStream_t stream = fault == "default_stream" ? nullptr : gpu.stream();
  const std::vector<float> on_host(size);
  auto* scratch = static_cast<float*>(gpu.allocate(size * sizeof(float)));
  if (fault == "overrun") negate_with_overrun<<<blocks, kThreads, 0, stream>>>(y, x, size, scratch);
  gpu.free(scratch);

  if (fault == "use_after_free") x = scratch;
  if (fault == "host_pointer") x = on_host.data();
  if (fault == "misaligned")
    x = reinterpret_cast<const float*>(reinterpret_cast<const char*>(x) + 2);
  auto* kernel = fault == "race"              ? negate_with_race
                 : fault == "missing_barrier" ? negate_through_tile<false>
                                              : negate_through_tile<true>;
  kernel<<<blocks, fault == "large_block" ? 2 * kThreads : kThreads, 0, stream>>>(y, x, size);
  opconform::cuda::check(cudaGetLastError(), "launching a kernel");
}

std::shared_ptr<opconform::Memory> set_up(opconform::Device& device) {
  const auto gpu = std::make_shared<opconform::cuda::Gpu>(0, false);
  const std::string fault = device.options.text("fault").value_or("");
  device.forward("neg", "float32", [=](const opconform::Call& call) { negate(*gpu, fault, call); });
  return gpu;
}

}  // namespace

OPCONFORM_PLUGIN("planted_cuda", set_up)
