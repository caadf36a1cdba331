#include "devices/kernels/steps/lookup.hpp"

#include <utility>

#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels {
namespace {

// One row-major position for each run of indices along the last axis.
Array joined_indices(const Job& job, const Array& indices, const Shape& extents) {
  const int last = indices.rank() - 1;
  Array joined = job.scratch<int64_t>({indices.shape.begin(), indices.shape.end() - 1});
  fill_with_zeros(job.engine, joined);
  const Elements<int64_t> outer(joined);
  for (int axis = 0; axis < indices.shape[last]; ++axis) {
    const Elements<int64_t> index(indices.sliced(last, axis, 1));
    const int64_t extent = extents[axis];
    map(job.engine, joined, [=] OC_HOST_DEVICE(int64_t i) {
      return outer[i] * extent + resolve_index(index[i], extent);
    });
  }
  return joined;
}

}  // namespace

Lookup::Lookup(const Job& job, Array indices, int first_axis, int end_axis)
    : table_(job.call.input(0).shape()),
      indices_(std::move(indices)),
      first_axis_(first_axis),
      end_axis_(end_axis),
      extent_(element_count({table_.begin() + first_axis, table_.begin() + end_axis})) {
  require(extent_ > 0 || indices_.size() == 0, "no index is in range for shape ", table_);
}

Lookup Lookup::along(const Job& job, int axis) {
  return {job, job.index_input(1), axis, job.call.input(0).rank() == 0 ? 0 : axis + 1};
}

Lookup Lookup::in_leading_axes(const Job& job) {
  const Tensor table = job.call.input(0);
  const Array indices = job.index_input(1);
  require(indices.rank() > 0 && indices.shape.back() <= table.rank(), "indices ", indices.shape,
          " do not suit shape ", table.shape());
  return {job, joined_indices(job, indices, table.shape()), 0,
          static_cast<int>(indices.shape.back())};
}

Shape Lookup::shape() const {
  Shape shape(table_.begin(), table_.begin() + first_axis_);
  shape.insert(shape.end(), indices_.shape.begin(), indices_.shape.end());
  shape.insert(shape.end(), table_.begin() + end_axis_, table_.end());
  return shape;
}

void Lookup::take(const Job& job, const Array& slices, const Array& table) const {
  const int64_t extent = extent_;
  const Divisor taken(indices_.size());
  const Divisor inner(element_count({table_.begin() + end_axis_, table_.end()}));
  const Elements<Bits> x(table);
  const Elements<int64_t> index(indices_);
  const auto start_of = [=] OC_HOST_DEVICE(int64_t slice) {
    return (slice / taken * extent + resolve_index(index[slice % taken], extent)) * inner;
  };
  const auto value_at = [=] OC_HOST_DEVICE(int64_t start, int64_t i) { return x[start + i]; };
  map(job.engine, slices, by_rows(inner, start_of, value_at));
}

Scatter Lookup::scatter(const Job& job) const { return {job, indices_, indices_.size(), extent_}; }

Array Lookup::rows_of_table(const Array& table) const {
  return table.with_last(axis_range(first_axis_, end_axis_));
}

Array Lookup::rows_of_slices(const Array& slices) const {
  return slices.with_last(axis_range(first_axis_, first_axis_ + indices_.rank()));
}

}  // namespace opconform::kernels
