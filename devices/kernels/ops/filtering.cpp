// Ops that keep some elements, so that the data decides their shape.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/selection.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::filtering_ops {
namespace {

void nonzero(const Job& job) {
  const Array flags = nonzero_flags(job, job.input(0));
  const Selection selection(job, flags);
  const int64_t count = selection.count(job);
  const Array result = job.result(0, OC_INT64, {count, flags.rank()});
  for (int axis = 0; axis < flags.rank() && count != OC_DYNAMIC; ++axis) {
    const Divisor stride(flags.strides[axis]);
    const Divisor extent(flags.shape[axis]);
    map(job.engine, result.sliced(1, axis, 1),
        [=] OC_HOST_DEVICE(int64_t row) { return selection.position(row) / stride % extent; });
  }
}

Array broadcast_mask(const Job& job) {
  const Array mask = job.input(1);
  require(mask.dtype == OC_BOOL, "the mask is ", dtype_name(mask.dtype), ", not bool");
  return mask.broadcast_to(broadcast_shapes(job.call.input(0).shape(), mask.shape));
}

void masked_select(const Job& job) {
  const Array mask = broadcast_mask(job);
  const Selection selection(job, mask);
  const int64_t count = selection.count(job);
  const Array result = job.result({count});
  if (count == OC_DYNAMIC) return;
  const Elements<Bits> x(job.input(0).broadcast_to(mask.shape));
  map(job.engine, result, [=] OC_HOST_DEVICE(int64_t i) { return x[selection.position(i)]; });
}

void masked_select_backward(const Job& job) {
  const Array mask = broadcast_mask(job);
  const Selection selection(job, mask);
  const Elements<int64_t> selected(mask);
  const Elements<Bits> g(job.cotangent());
  const Array terms = job.engine.scratch(job.call.dtype(), mask.shape);
  map(job.engine, terms,
      [=] OC_HOST_DEVICE(int64_t i) { return selected[i] != 0 ? g[selection.rank(i)] : Bits{0}; });
  sum_to(job.engine, job.gradient(0), terms);
}

const Definitions definitions{
    {"nonzero", kNumbersAndBool, kDataDependentShape | kExact, nonzero, nullptr},
    {"masked_select", kCommonDTypes, kDataDependentShape | kMovesData | kExact, masked_select,
     masked_select_backward},
};

}  // namespace
}  // namespace opconform::kernels::filtering_ops
