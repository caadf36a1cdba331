// Ops that read at positions given by indices.
#include <utility>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/lookup.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::gather_ops {
namespace {

template <Lookup (*kLookup)(const Job&)>
void look_up(const Job& job) {
  const Lookup lookup = kLookup(job);
  lookup.take(job, job.result(lookup.shape()), job.input(0));
}

template <Lookup (*kLookup)(const Job&)>
void look_up_backward(const Job& job) {
  const Lookup lookup = kLookup(job);
  scatter_sum(job, lookup.rows_of_table(job.gradient(0)), lookup.scatter(job),
              lookup.rows_of_slices(job.cotangent()));
}

Lookup along_axis(const Job& job) { return Lookup::along(job, axis_of(job.call)); }

Lookup in_vocabulary(const Job& job) {
  const Shape weight = job.call.input(0).shape();
  require(weight.size() == 2, "the weight has shape ", weight, ", and is not a matrix");
  const Attribute padding = job.attribute("padding_index");
  require(padding.is_null() || (padding.integer() >= -weight[0] && padding.integer() < weight[0]),
          "padding_index is out of range for shape ", weight);
  return Lookup::along(job, 0);
}

void embedding_backward(const Job& job) {
  look_up_backward<in_vocabulary>(job);
  const Attribute padding = job.attribute("padding_index");
  if (padding.is_null()) return;
  const Array gradient = job.gradient(0);
  fill_with_zeros(job.engine,
                  gradient.sliced(0, resolve_index(padding.integer(), gradient.shape[0]), 1));
}

// The operands of take_along_axis, broadcast along all other axes.
struct AlongAxis {
  explicit AlongAxis(const Job& job) : axis(axis_of(job.call)) {
    const Array x = job.input(0);
    const Array given = job.index_input(1);
    require(given.rank() == x.rank(), "indices ", given.shape, " do not suit shape ", x.shape);
    source = x.padded_to(1).shape;
    const int64_t extent = std::exchange(source[axis], 1);
    require(extent > 0 || given.size() == 0, "no index is in range for shape ", x.shape);
    source = broadcast_shapes(source, given.shape);
    if (x.rank() > 0) result = source;
    indices = rows_along(given.broadcast_to(source), axis);
    source[axis] = extent;
  }

  int axis;
  Shape source;
  Shape result;
  Array indices;
};

void take_along_axis(const Job& job) {
  const AlongAxis along(job);
  take_from_rows(job.engine, rows_along(job.result(along.result), along.axis),
                 rows_along(job.input(0).broadcast_to(along.source), along.axis), along.indices);
}

void take_along_axis_backward(const Job& job) {
  const AlongAxis along(job);
  const Array sums = job.engine.scratch(compute_dtype(job.call.dtype()), along.source);
  const Scatter scatter(job, along.indices, along.indices.shape.back(), along.source[along.axis]);
  scatter_sum(job, rows_along(sums, along.axis), scatter, rows_along(job.cotangent(), along.axis));
  sum_to(job.engine, job.gradient(0), sums);
}

constexpr uint32_t kGathers = kMovesData | kExact;

const Definitions definitions{
    {"gather", kCommonDTypes, kGathers, look_up<along_axis>, look_up_backward<along_axis>},
    {"gather_nd", kCommonDTypes, kGathers, look_up<Lookup::in_leading_axes>,
     look_up_backward<Lookup::in_leading_axes>},
    {"embedding", kCommonDTypes, kGathers, look_up<in_vocabulary>, embedding_backward},
    {"take_along_axis", kCommonDTypes, kGathers, take_along_axis, take_along_axis_backward},
};

}  // namespace
}  // namespace opconform::kernels::gather_ops
