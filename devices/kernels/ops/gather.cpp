// Ops that read at positions given by indices.
#include "devices/kernels/ops/gather.hpp"

#include <utility>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"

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
  const int64_t taken = indices_.size();
  const int64_t inner = element_count({table_.begin() + end_axis_, table_.end()});
  const Elements<Bits> x(table);
  const Elements<int64_t> index(indices_);
  map(job.engine, slices, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t slice = i / inner;
    const int64_t row = slice / taken * extent + resolve_index(index[slice % taken], extent);
    return x[row * inner + i % inner];
  });
}

Scatter Lookup::scatter(const Job& job) const { return {job, indices_, indices_.size(), extent_}; }

Array Lookup::rows_of_table(const Array& table) const {
  return table.with_last(axis_range(first_axis_, end_axis_));
}

Array Lookup::rows_of_slices(const Array& slices) const {
  return slices.with_last(axis_range(first_axis_, first_axis_ + indices_.rank()));
}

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
    {"gather", kEveryDType, kGathers, look_up<along_axis>, look_up_backward<along_axis>},
    {"gather_nd", kEveryDType, kGathers, look_up<Lookup::in_leading_axes>,
     look_up_backward<Lookup::in_leading_axes>},
    {"embedding", kEveryDType, kGathers, look_up<in_vocabulary>, embedding_backward},
    {"take_along_axis", kEveryDType, kGathers, take_along_axis, take_along_axis_backward},
};

}  // namespace
}  // namespace opconform::kernels
