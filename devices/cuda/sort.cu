// Sorts all rows at once, as one merge sort of positions. That is as parallel for one long row as
// for many short ones, and counts in 64 bits.
#include <cub/device/device_merge_sort.cuh>

#include "devices/cuda/map.cuh"

namespace opconform::cuda {
namespace {

using kernels::Array;

struct ByRowThenKey {
  const int64_t* keys;
  int64_t length;
  int64_t count;

  __device__ bool operator()(int64_t a, int64_t b) const {
    // A partly filled tile may compare slots that hold no item, and then ignores the answer.
    if (a < 0 || a >= count || b < 0 || b >= count) return false;
    if (a / length != b / length || keys[a] == keys[b]) return a < b;
    return keys[a] < keys[b];
  }
};

void sort_rows(StreamEngine& engine, const Array& order, const Array& keys, int64_t length) {
  const int64_t count = keys.size();
  auto* positions = static_cast<int64_t*>(order.data());
  map(engine, order, [] OC_HOST_DEVICE(int64_t i) { return i; });

  const ByRowThenKey precedes{static_cast<const int64_t*>(keys.data()), length, count};
  const cudaStream_t stream = engine.gpu().stream();
  size_t bytes = 0;
  check(cub::DeviceMergeSort::SortKeys(nullptr, bytes, positions, count, precedes, stream),
        "sizing a sort");
  void* workspace = engine.scratch_bytes(bytes);
  check(cub::DeviceMergeSort::SortKeys(workspace, bytes, positions, count, precedes, stream),
        "sorting");
  map(engine, order, [=] OC_HOST_DEVICE(int64_t i) { return positions[i] % length; });
}

}  // namespace

void StreamEngine::sort(const Array& order, const Array& keys, int64_t length) {
  if (keys.size() > 0) sort_rows(*this, order, keys, length);
}

}  // namespace opconform::cuda
