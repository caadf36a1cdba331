// Row reductions. One thread reduces a short row. A long row is cut into segments: a block reduces
// each segment, and then one thread combines the row's segments.
#include <cub/block/block_reduce.cuh>

#include "devices/cuda/map.cuh"

namespace opconform::cuda {
namespace {

using kernels::Array;
using kernels::Elements;

constexpr int64_t kTermsPerSegment = 16 * kThreadsPerBlock;
constexpr int64_t kMostSegments = 256;

// The segments of a row interleave, a block's width at a time.
template <class F>
__global__ void __launch_bounds__(kThreadsPerBlock)
    fold_segments(typename F::State* states, OC_GRID_CONSTANT Elements<typename F::Term> terms,
                  int64_t rows, int64_t length, int64_t segments) {
  using BlockReduce = cub::BlockReduce<typename F::State, kThreadsPerBlock>;
  __shared__ typename BlockReduce::TempStorage shared;
  const F fold;
  for (int64_t item = blockIdx.x; item < rows * segments; item += gridDim.x) {
    const int64_t start = item / segments * length;
    auto state = F::identity();
    for (int64_t i = item % segments * kThreadsPerBlock + threadIdx.x; i < length;
         i += segments * kThreadsPerBlock) {
      state = fold(state, F::lift(terms[start + i], i));
    }
    state = BlockReduce(shared).Reduce(state, fold);
    if (threadIdx.x == 0) states[item] = state;
    __syncthreads();  // Before `shared` is used again.
  }
}

template <class F>
void reduce_short_rows(StreamEngine& engine, const Array& result, const Array& terms,
                       int64_t length) {
  const Elements<typename F::Term> term(terms);
  map(engine, result, [=] OC_HOST_DEVICE(int64_t row) {
    auto state = F::identity();
    for (int64_t i = 0; i < length; ++i) state = F()(state, F::lift(term[row * length + i], i));
    return F::finish(state);
  });
}

template <class F>
void reduce_long_rows(StreamEngine& engine, const Array& result, const Array& terms,
                      int64_t length) {
  using State = typename F::State;
  const int64_t rows = result.size();
  const int64_t segments = std::min(divide_rounding_up(length, kTermsPerSegment), kMostSegments);
  auto* states = static_cast<State*>(engine.scratch_bytes(rows * segments * sizeof(State)));
  launch(engine, rows * segments, fold_segments<F>, states, Elements<typename F::Term>(terms), rows,
         length, segments);
  map(engine, result, [=] OC_HOST_DEVICE(int64_t row) {
    State state = F::identity();
    for (int64_t i = 0; i < segments; ++i) state = F()(state, states[row * segments + i]);
    return F::finish(state);
  });
}

}  // namespace

void StreamEngine::reduce(kernels::Fold fold, const Array& result, const Array& terms,
                          int64_t length) {
  kernels::with_fold(fold, terms.dtype, [&](auto chosen) {
    using F = decltype(chosen);
    if (length <= kLongestRowPerThread) return reduce_short_rows<F>(*this, result, terms, length);
    reduce_long_rows<F>(*this, result, terms, length);
  });
}

}  // namespace opconform::cuda
