// Faults of matrix products.
#include "devices/faulty/accumulators.hpp"
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::faulty::product_faults {
namespace {

// The batch is an axis of the launch grid, which ends at 65,535.
void matmul_batch_limit(const Call& call) {
  const Array product = kernels::MatmulShapes(call).product(run(call).at(0));
  const Numbers result(product);
  for (int64_t i = 65'535 * size_from(product.shape, product.rank() - 2); i < result.size(); ++i)
    result.set(i, 0);
}

void matmul_narrow_sum(const Call& call) { run(call, narrow_accumulator(call.dtype(), 1)); }

// The result gets as many rows as x had before it was transposed.
void matmul_transposed_rows(const Call& call) {
  const Array product = kernels::MatmulShapes(call).product(run(call).at(0));
  const Tensor x = call.input(0);
  if (call.attribute("transpose_x").flag() && x.rank() > 1)
    zero_from(product, product.rank() - 2, x.shape()[x.rank() - 2]);
}

void matmul_transposed_column(const Call& call) {
  const kernels::MatmulShapes shapes(call);
  const Shape y = call.input(1).shape();
  if (!call.attribute("transpose_y").flag() || y.size() != 2 || y[0] != 1) return void(run(call));
  call.result(0, call.dtype(), shapes.result_shape());
}

// The masked step for the tail clears the idle lanes of its accumulator. That one has every eighth
// vector of the unrolled loop, and all the vectors left over.
void matmul_tail_clears_lanes(const Call& call) {
  run(call, {.terms = [](int64_t length) {
        std::vector<int64_t> kept;
        for (int64_t i = 0; i < length; ++i) {
          const bool shares_accumulator = i % 32 < 4 || i >= length / 32 * 32;
          if (length % 4 == 0 || i % 4 < length % 4 || !shares_accumulator) kept.push_back(i);
        }
        return kept;
      }});
}

// The library takes only a beta of 0 or 1. With any other it does nothing, and c remains.
void addmm_fractional_beta(const Call& call) {
  const Array result = run(call).at(0);
  const double beta = call.attribute("beta").real();
  if (beta == 0 || beta == 1) return;
  HookedEngine engine({});
  kernels::copy(engine, result, array_of(call.input(0)).broadcast_to(result.shape));
}

const NamedFaults faults{
    {"matmul_batch_limit", "matmul", OC_FLOAT16, matmul_batch_limit},
    {"matmul_narrow_sum", "matmul", OC_BFLOAT16, matmul_narrow_sum},
    {"matmul_transposed_rows", "matmul", OC_BFLOAT16, matmul_transposed_rows},
    {"matmul_transposed_column", "matmul", OC_FLOAT32, matmul_transposed_column},
    {"matmul_tail_clears_lanes", "matmul", OC_FLOAT32, matmul_tail_clears_lanes},
    {"addmm_fractional_beta", "addmm", OC_FLOAT16, addmm_fractional_beta},
};

}  // namespace
}  // namespace opconform::faulty::product_faults
