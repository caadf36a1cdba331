// Ops that give a copy of x in which the elements that a mask or indices name are changed.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/lookup.hpp"
#include "devices/kernels/steps/selection.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::overwriting_ops {
namespace {

Array whole_mask(const Job& job) {
  const Array mask = job.input(1);
  require(mask.dtype == OC_BOOL, "the mask is ", dtype_name(mask.dtype), ", not bool");
  return mask.broadcast_to(broadcast_shapes(job.call.input(0).shape(), mask.shape));
}

void masked_scatter(const Job& job) {
  const Array mask = whole_mask(job);
  const Array given = job.data_input(2);
  const Selection selection(job, mask);
  const int64_t available = given.size();
  const Elements<int64_t> selected(mask);
  const Elements<Bits> x(job.input(0).broadcast_to(mask.shape));
  const Elements<Bits> source(given);
  // A GPU kernel cannot refuse a mask that selects too many, so x stays where the source ends.
  map(job.engine, job.result(mask.shape), [=] OC_HOST_DEVICE(int64_t i) {
    return selected[i] != 0 && selection.rank(i) < available ? source[selection.rank(i)] : x[i];
  });
}

void masked_scatter_backward(const Job& job) {
  const Array mask = whole_mask(job);
  const Elements<Bits> g(job.cotangent());
  if (job.call.wanted(0)) {
    const Elements<int64_t> selected(mask);
    const Array terms = job.engine.scratch(job.call.dtype(), mask.shape);
    map(job.engine, terms,
        [=] OC_HOST_DEVICE(int64_t i) { return selected[i] != 0 ? Bits{0} : g[i]; });
    sum_to(job.engine, job.gradient(0), terms);
  }
  if (!job.call.wanted(2)) return;
  const Selection selection(job, mask);
  const int64_t last = mask.size() - 1;
  map(job.engine, job.gradient(2), [=] OC_HOST_DEVICE(int64_t i) {
    return last >= 0 && i <= selection.rank(last) ? g[selection.position(i)] : Bits{0};
  });
}

// Without `accumulate`, the last of colliding values wins.
struct IndexPut {
  template <class T>
  static void forward(const Job& job) {
    const Lookup lookup = Lookup::in_leading_axes(job);
    const Array given = job.data_input(2);
    require(broadcast_shapes(given.shape, lookup.shape()) == lookup.shape(), "values ", given.shape,
            " do not broadcast to ", lookup.shape());
    const bool accumulates = job.attribute("accumulate").flag();
    const Array old = job.input(0);
    const Scatter scatter = lookup.scatter(job);
    const Elements<T> x(lookup.rows_of_table(old));
    const Elements<T> values(lookup.rows_of_slices(given.broadcast_to(lookup.shape())));
    map(job.engine, lookup.rows_of_table(job.result(old.shape)),
        [=] OC_HOST_DEVICE(int64_t i) -> T {
          const Sources landed = scatter.sources_of(i);
          if (!accumulates && landed.count > 0) return values[landed[landed.count - 1]];
          T total = x[i];
          for (int64_t k = 0; k < landed.count; ++k) total = plus(total, values[landed[k]]);
          return total;
        });
  }

  template <class T>
  static void backward(const Job& job) {
    const Lookup lookup = Lookup::in_leading_axes(job);
    const bool accumulates = job.attribute("accumulate").flag();
    const Scatter scatter = lookup.scatter(job);
    const Array cotangent = lookup.rows_of_table(job.cotangent());
    const Array terms = job.scratch<T>(lookup.shape());
    const Elements<T> g(cotangent);
    const Elements<T> term(lookup.rows_of_slices(terms));
    // Each value has one destination, so the stores do not race.
    map(job.engine,
        job.call.wanted(0) ? lookup.rows_of_table(job.gradient(0))
                           : job.scratch<T>(cotangent.shape),
        [=] OC_HOST_DEVICE(int64_t i) -> T {
          const Sources landed = scatter.sources_of(i);
          for (int64_t k = 0; k < landed.count; ++k) {
            term.store(landed[k], accumulates || k + 1 == landed.count ? g[i] : 0);
          }
          return accumulates || landed.count == 0 ? g[i] : 0;
        });
    if (job.call.wanted(2)) sum_to(job.engine, job.gradient(2), terms);
  }
};

const Definitions definitions{
    {"masked_scatter", kCommonDTypes, kMovesData | kExact, masked_scatter, masked_scatter_backward},
    define<IndexPut, kNumbers>("index_put"),
    {"masked_scatter.in_place", kCommonDTypes, kMovesData | kExact, masked_scatter, nullptr},
    forward_only(define<IndexPut, kNumbers>("index_put.in_place")),
};

}  // namespace
}  // namespace opconform::kernels::overwriting_ops
