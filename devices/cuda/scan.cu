// Running sums: blocks scan tiles of a row, the tiles' totals are scanned in turn, and each element
// adds the total before its tile. cub::DeviceScan is not used because its float sums may differ
// from run to run.
#include <cub/block/block_scan.cuh>

#include "devices/kernels/map.hpp"

namespace opconform::cuda {
namespace {

using kernels::Array;
using kernels::Elements;

template <class T>
__global__ void __launch_bounds__(kThreadsPerBlock)
    scan_tiles(T* within_tile, T* tile_totals, Elements<T> terms, int64_t rows, int64_t length,
               int64_t tiles) {
  using BlockScan = cub::BlockScan<T, kThreadsPerBlock>;
  __shared__ typename BlockScan::TempStorage shared;
  for (int64_t item = blockIdx.x; item < rows * tiles; item += gridDim.x) {
    const int64_t column = item % tiles * kThreadsPerBlock + threadIdx.x;
    const int64_t position = item / tiles * length + column;
    const T term = column < length ? terms[position] : T{0};
    T running = 0;
    BlockScan(shared).InclusiveScan(term, running, kernels::SumFold<T>());
    if (column < length) within_tile[position] = running;
    if (threadIdx.x == kThreadsPerBlock - 1) tile_totals[item] = running;
    __syncthreads();  // Before `shared` is used again.
  }
}

template <class T>
void scan_rows(StreamEngine& engine, const Array& result, const Array& terms, int64_t length) {
  const int64_t rows = terms.size() / length;
  const int64_t tiles = divide_rounding_up(length, kThreadsPerBlock);
  auto* within_tile = static_cast<T*>(engine.scratch_bytes(terms.size() * sizeof(T)));
  const Array totals = engine.scratch(dtype_of<T>(), {rows, tiles});
  launch(engine, rows * tiles, scan_tiles<T>, within_tile, static_cast<T*>(totals.data()),
         Elements<T>(terms), rows, length, tiles);
  // In place: the result is written only after the terms have all been read.
  if (tiles > 1) scan_rows<T>(engine, totals, totals, tiles);

  const auto* through_tile = static_cast<const T*>(totals.data());
  map(engine, result, [=] OC_HOST_DEVICE(int64_t i) -> T {
    const int64_t tile = i % length / kThreadsPerBlock;
    if (tile == 0) return within_tile[i];
    return kernels::plus(through_tile[i / length * tiles + tile - 1], within_tile[i]);
  });
}

}  // namespace

void StreamEngine::scan(const Array& result, const Array& terms, int64_t length) {
  if (terms.size() == 0) return;
  kernels::with_compute_type(
      terms.dtype, [&](auto zero) { scan_rows<decltype(zero)>(*this, result, terms, length); });
}

}  // namespace opconform::cuda
