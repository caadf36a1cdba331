// Running sums and products. A thread scans a short row. A long one is cut into tiles: blocks fold
// the tiles, those totals are scanned in turn, and blocks then scan each tile from the total before
// it. So scratch is needed per tile, not per element. cub::DeviceScan is not used because its float
// sums may differ from run to run.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "devices/cuda/launch.cuh"
#include "devices/kernels/elements.hpp"

namespace opconform::cuda {
namespace {

using kernels::Array;
using kernels::Elements;

template <class F>
__global__ void __launch_bounds__(kThreadsPerBlock)
    scan_short_rows(OC_GRID_CONSTANT Elements<typename F::Term> result,
                    OC_GRID_CONSTANT Elements<typename F::Term> terms, int64_t rows,
                    int64_t length) {
  const int64_t threads = int64_t{gridDim.x} * kThreadsPerBlock;
  for (int64_t row = int64_t{blockIdx.x} * kThreadsPerBlock + threadIdx.x; row < rows;
       row += threads) {
    auto running = F::identity();
    for (int64_t i = row * length; i < (row + 1) * length; ++i) {
      running = F()(running, terms[i]);
      result.store(i, running);
    }
  }
}

// Tiles are numbered row after row, and have an element for each thread of a block.
struct Tiles {
  int64_t length;
  int64_t per_row;
  int64_t count;

  // The position of this thread's element, or -1 past the end of the row.
  __device__ int64_t position(int64_t tile) const {
    const int64_t column = tile % per_row * kThreadsPerBlock + threadIdx.x;
    return column < length ? tile / per_row * length + column : -1;
  }
};

template <class F>
__global__ void __launch_bounds__(kThreadsPerBlock)
    fold_tiles(OC_GRID_CONSTANT Elements<typename F::Term> totals,
               OC_GRID_CONSTANT Elements<typename F::Term> terms, Tiles tiles) {
  using BlockReduce = cub::BlockReduce<typename F::Term, kThreadsPerBlock>;
  __shared__ typename BlockReduce::TempStorage shared;
  for (int64_t tile = blockIdx.x; tile < tiles.count; tile += gridDim.x) {
    const int64_t i = tiles.position(tile);
    const auto total = BlockReduce(shared).Reduce(i < 0 ? F::identity() : terms[i], F());
    if (threadIdx.x == 0) totals.store(tile, total);
    __syncthreads();  // Before `shared` is used again.
  }
}

template <class F>
__global__ void __launch_bounds__(kThreadsPerBlock)
    scan_tiles(OC_GRID_CONSTANT Elements<typename F::Term> result,
               OC_GRID_CONSTANT Elements<typename F::Term> terms,
               OC_GRID_CONSTANT Elements<typename F::Term> through_tile, Tiles tiles) {
  using BlockScan = cub::BlockScan<typename F::Term, kThreadsPerBlock>;
  __shared__ typename BlockScan::TempStorage shared;
  for (int64_t tile = blockIdx.x; tile < tiles.count; tile += gridDim.x) {
    const int64_t i = tiles.position(tile);
    auto running = F::identity();
    BlockScan(shared).InclusiveScan(i < 0 ? F::identity() : terms[i], running, F());
    if (tile % tiles.per_row > 0) running = F()(through_tile[tile - 1], running);
    if (i >= 0) result.store(i, running);
    __syncthreads();  // Before `shared` is used again.
  }
}

// `result` may be `terms`: in the last pass, only the thread that writes an element reads it.
template <class F>
void scan_rows(StreamEngine& engine, const Array& result, const Array& terms, int64_t length) {
  using T = typename F::Term;
  const int64_t rows = terms.size() / length;
  if (length <= kLongestRowPerThread) {
    return launch(engine, divide_rounding_up(rows, kThreadsPerBlock), scan_short_rows<F>,
                  Elements<T>(result), Elements<T>(terms), rows, length);
  }
  const int64_t per_row = divide_rounding_up(length, kThreadsPerBlock);
  const Tiles tiles{length, per_row, rows * per_row};
  const Array totals = engine.scratch(dtype_of<T>(), {tiles.count});
  if (per_row > 1) {
    launch(engine, tiles.count, fold_tiles<F>, Elements<T>(totals), Elements<T>(terms), tiles);
    scan_rows<F>(engine, totals, totals, per_row);
  }
  launch(engine, tiles.count, scan_tiles<F>, Elements<T>(result), Elements<T>(terms),
         Elements<T>(totals), tiles);
}

}  // namespace

void StreamEngine::scan(kernels::Fold fold, const Array& result, const Array& terms,
                        int64_t length) {
  if (terms.size() == 0) return;
  kernels::with_arithmetic_fold(fold, terms.dtype, [&](auto chosen) {
    scan_rows<decltype(chosen)>(*this, result, terms, length);
  });
}

}  // namespace opconform::cuda
