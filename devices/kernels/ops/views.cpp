// Ops that copy a view of their input, or write to a view of its copy.
#include <algorithm>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::views_ops {
namespace {

// Takes the input or its gradient.
using View = Array (*)(const Job&, const Array&);

template <View kView>
void copy_view(const Job& job) {
  const Array view = kView(job, job.input(0));
  copy(job.engine, job.result(view.shape), view);
}

// The view must not contain an element twice.
template <View kView>
void copy_view_backward(const Job& job) {
  const Array gradient = job.gradient(0);
  const Array view = kView(job, gradient);
  if (view.size() < gradient.size()) fill_with_zeros(job.engine, gradient);
  copy(job.engine, view, job.cotangent());
}

template <View kView>
Op define_view(const char* name) {
  return {name, kCommonDTypes, kMoves, copy_view<kView>, copy_view_backward<kView>};
}

Array transposed(const Job& job, const Array& x) {
  const Shape perm = job.attribute("perm").integers();
  require(static_cast<int>(perm.size()) == x.rank(), "perm ", perm, " does not suit rank ",
          x.rank());
  return x.permuted(resolve_axes(perm, x.rank()));
}

Array flipped(const Job& job, const Array& x) {
  Array view = x;
  for (const int axis : resolve_axes(job.attribute("axes").integers(), x.rank())) {
    if (x.rank() > 0) view = view.flipped(axis);
  }
  return view;
}

Array python_slice(const Array& x, int axis, int64_t start, int64_t end, int64_t step) {
  require(step != 0, "the step along axis ", axis, " is 0");
  const int64_t extent = x.shape[axis];
  // Going backwards is going forwards through the flipped axis.
  const auto along = [&](int64_t index) {
    index = std::clamp(index < 0 ? index + extent : index, int64_t{-1}, extent);
    return std::clamp(step > 0 ? index : extent - 1 - index, int64_t{0}, extent);
  };
  const int64_t span = along(end) - along(start);
  const int64_t count = span > 0 ? std::abs((span - 1) / step) + 1 : 0;
  Array view = (step > 0 ? x : x.flipped(axis)).sliced(axis, along(start), count);
  if (count > 1) view.strides[axis] *= std::abs(step);
  return view;
}

Array sliced(const Job& job, const Array& x) {
  const Shape starts = job.attribute("starts").integers();
  const Shape ends = job.attribute("ends").integers();
  const Shape steps = job.attribute("steps").integers();
  const Axes axes = resolve_axes(job.attribute("axes").integers(), x.rank());
  require(starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size(),
          "starts ", starts, ", ends ", ends, " and steps ", steps, " need an item for each axis");
  require(axes.empty() || x.rank() > 0, "cannot slice a 0-D tensor");
  Array view = x;
  for (size_t i = 0; i < axes.size(); ++i) {
    view = python_slice(view, axes[i], starts[i], ends[i], steps[i]);
  }
  return view;
}

// The slice of x, or of an array of its shape, that slice_scatter replaces.
Array replaced_slice(const Job& job, const Array& x) {
  const Attribute start = job.attribute("start");
  const Attribute end = job.attribute("end");
  const int64_t step = job.attribute("step").integer();
  require(x.rank() > 0, "cannot slice a 0-D tensor");
  require(step > 0, "step is ", step, ", not positive");
  return python_slice(x, axis_of(job.call), start.is_null() ? 0 : start.integer(),
                      end.is_null() ? INT64_MAX : end.integer(), step);
}

void slice_scatter(const Job& job) {
  const Array x = job.input(0);
  const Array source = job.data_input(1);
  const Shape slice = replaced_slice(job, x).shape;
  require(source.shape == slice, "source has shape ", source.shape, ", not ", slice);
  const Array result = job.result(x.shape);
  if (result.memory != x.memory) copy(job.engine, result, x);
  copy(job.engine, replaced_slice(job, result), source);
}

void slice_scatter_backward(const Job& job) {
  const Array cotangent = job.cotangent();
  if (job.call.wanted(1)) copy(job.engine, job.gradient(1), replaced_slice(job, cotangent));
  if (!job.call.wanted(0)) return;
  const Array gradient = job.gradient(0);
  copy(job.engine, gradient, cotangent);
  fill_with_zeros(job.engine, replaced_slice(job, gradient));
}

Array diagonal(const Job& job, const Array& x) {
  const Shape axes{job.attribute("axis1").integer(), job.attribute("axis2").integer()};
  Array view = x.with_last(resolve_axes(axes, x.rank()));
  const int rows = x.rank() - 2;
  const int64_t offset =
      std::clamp(job.attribute("offset").integer(), -view.shape[rows], view.shape.back());
  const int shortened = offset < 0 ? rows : rows + 1;
  view = view.sliced(shortened, std::abs(offset), view.shape[shortened] - std::abs(offset));
  view.shape[rows] = std::min(view.shape[rows], view.shape.back());
  view.strides[rows] += view.strides.back();
  view.shape.pop_back();
  view.strides.pop_back();
  return view;
}

Array broadcast_view(const Job& job, const Array& x) {
  const Shape shape = checked_shape(job.attribute("shape").integers());
  require(broadcast_shapes(x.shape, shape) == shape, "cannot broadcast ", x.shape, " to ", shape);
  return x.broadcast_to(shape);
}

void broadcast_backward(const Job& job) { sum_to(job.engine, job.gradient(0), job.cotangent()); }

const Definitions definitions{
    also_in(kUnpackedDTypes, define_view<transposed>("transpose")),
    define_view<flipped>("flip"),
    also_in(kUnpackedDTypes, define_view<sliced>("slice")),
    {"slice_scatter", kCommonDTypes, kMoves, slice_scatter, slice_scatter_backward},
    {"slice_scatter.in_place", kCommonDTypes, kMoves, slice_scatter, nullptr},
    define_view<diagonal>("diagonal"),
    {"broadcast_to", kCommonDTypes, kMovesData | kExact, copy_view<broadcast_view>,
     broadcast_backward},
};

}  // namespace
}  // namespace opconform::kernels::views_ops
