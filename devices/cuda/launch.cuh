// Launching kernels whose blocks loop over more work than a grid can hold.
#pragma once

#include <algorithm>
#include <cstdint>

#include "devices/cuda/engine.hpp"
#include "devices/cuda/status.hpp"

// Marks a kernel parameter that holds Elements. Their out-of-line functions take its address, for
// which each thread would otherwise make a copy of it. GPUs before sm_70 do make the copy.
#if __CUDA_ARCH__ >= 700
#define OC_GRID_CONSTANT const __grid_constant__
#else
#define OC_GRID_CONSTANT const
#endif

namespace opconform::cuda {

inline constexpr int kThreadsPerBlock = 256;
// Up to this length, one thread reduces or scans a whole row.
inline constexpr int64_t kLongestRowPerThread = 32;

constexpr int64_t divide_rounding_up(int64_t count, int64_t size) {
  return (count + size - 1) / size;
}

// `kernel` must cover `blocks` blocks' worth of work with a grid of any size.
template <class... Parameters, class... Arguments>
void launch(StreamEngine& engine, int64_t blocks, void (*kernel)(Parameters...),
            const Arguments&... arguments) {
  if (blocks == 0) return;  // An empty grid is an error.
  const auto grid = static_cast<unsigned>(std::min<int64_t>(blocks, 65535));
  kernel<<<grid, kThreadsPerBlock, 0, engine.gpu().stream()>>>(arguments...);
  check(cudaGetLastError(), "launching a kernel");
}

}  // namespace opconform::cuda
