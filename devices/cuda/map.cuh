// The definition of `map` for the GPU: a thread per element.
#pragma once

#include <cstdint>

#include "devices/cuda/launch.cuh"
#include "devices/kernels/elements.hpp"
#include "devices/kernels/map.hpp"

namespace opconform::cuda {

// The launch bounds keep a large functor within the registers that a block may have.
template <class T, class ValueAt>
__global__ void __launch_bounds__(kThreadsPerBlock)
    map_kernel(OC_GRID_CONSTANT kernels::Elements<T> result, int64_t count,
               OC_GRID_CONSTANT ValueAt value_at) {
  const int64_t threads = int64_t{gridDim.x} * kThreadsPerBlock;
  for (int64_t i = int64_t{blockIdx.x} * kThreadsPerBlock + threadIdx.x; i < count; i += threads) {
    result.store(i, value_at(i));
  }
}

}  // namespace opconform::cuda

namespace opconform::kernels {

template <class ValueAt>
void map(Engine& engine, const Array& result, ValueAt value_at) {
  using T = decltype(value_at(int64_t{}));
  cuda::launch(static_cast<cuda::StreamEngine&>(engine),
               cuda::divide_rounding_up(result.size(), cuda::kThreadsPerBlock),
               cuda::map_kernel<T, ValueAt>, Elements<T>(result), result.size(), value_at);
}

}  // namespace opconform::kernels
