#include "devices/kernels/shapes.hpp"

#include <algorithm>

#include "devices/kernels/require.hpp"

namespace opconform::kernels {
namespace {

bool contains(const Axes& axes, int axis) {
  return std::find(axes.begin(), axes.end(), axis) != axes.end();
}

Shape batch_extents(const Array& matrices) {
  return {matrices.shape.begin(), matrices.shape.end() - 2};
}

}  // namespace

int resolve_axis(int64_t axis, int rank) {
  const int count = std::max(rank, 1);
  require(axis >= -count && axis < count, "axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

Axes resolve_axes(const std::vector<int64_t>& axes, int rank) {
  Axes resolved;
  for (const int64_t given : axes) {
    const int axis = resolve_axis(given, rank);
    require(!contains(resolved, axis), "axis ", axis, " appears twice in ", axes);
    resolved.push_back(axis);
  }
  return resolved;
}

int axis_of(const Call& call) {
  return resolve_axis(call.attribute("axis").integer(), call.input(0).rank());
}

Array rows_along(const Array& array, int axis) { return array.padded_to(1).with_last({axis}); }

Axes axis_range(int first, int end) {
  Axes axes;
  for (int axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto extent = result.end() - static_cast<int>(shorter.size());
  for (const int64_t other : shorter) {
    require(*extent == other || *extent == 1 || other == 1, "shapes ", a, " and ", b,
            " do not broadcast");
    if (*extent == 1) *extent = other;
    ++extent;
  }
  return result;
}

Shape checked_shape(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) {
    require(extent >= 0 && !__builtin_mul_overflow(count, extent, &count), shape,
            " is not a valid shape");
  }
  return shape;
}

Reduction::Reduction(const Call& call, const char* axes_attribute) {
  const Tensor x = call.input(0);
  kept_shape = x.rank() == 0 ? Shape{1} : x.shape();
  const Attribute given = call.attribute(axes_attribute);
  if (given.is_null()) {
    axes = axis_range(0, static_cast<int>(kept_shape.size()));
  } else {
    axes = resolve_axes(given.is_list() ? given.integers() : Shape{given.integer()}, x.rank());
    std::sort(axes.begin(), axes.end());
  }
  for (const int axis : axes) {
    length *= kept_shape[axis];
    kept_shape[axis] = 1;
  }
  const bool keepdims = call.attribute("keepdims").flag();
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (keepdims || !contains(axes, axis)) result_shape.push_back(kept_shape[axis]);
  }
}

MatmulShapes::MatmulShapes(const Call& call)
    : x_is_vector_(call.input(0).rank() == 1),
      y_is_vector_(call.input(1).rank() == 1),
      transpose_x_(call.attribute("transpose_x").flag()),
      transpose_y_(call.attribute("transpose_y").flag()),
      rank_(std::max({call.input(0).rank(), call.input(1).rank(), 2})) {
  const Array x = Array::over(nullptr, call.input(0));
  const Array y = Array::over(nullptr, call.input(1));
  require(x.rank() > 0 && y.rank() > 0, "cannot multiply ", x.shape, " by ", y.shape,
          ": an operand is 0-D");
  const Array a = left(x);
  const Array b = right(y);
  require(a.shape[rank_ - 1] == b.shape[rank_ - 2], "cannot multiply ", x.shape, " by ", y.shape,
          ": the inner extents are ", a.shape[rank_ - 1], " and ", b.shape[rank_ - 2]);
  batch_ = broadcast_shapes(batch_extents(a), batch_extents(b));
  result_shape_ = batch_;
  if (!x_is_vector_) result_shape_.push_back(a.shape[rank_ - 2]);
  if (!y_is_vector_) result_shape_.push_back(b.shape[rank_ - 1]);
}

Array MatmulShapes::left(const Array& x) const {
  return (transpose_x_ && !x_is_vector_ ? x.transposed() : x).padded_to(rank_);
}

Array MatmulShapes::right(const Array& y) const {
  if (y_is_vector_) return y.unsqueezed(1).padded_to(rank_);
  return (transpose_y_ ? y.transposed() : y).padded_to(rank_);
}

Array MatmulShapes::product(const Array& result) const {
  const Array with_columns = y_is_vector_ ? result.unsqueezed(result.rank()) : result;
  return x_is_vector_ ? with_columns.unsqueezed(with_columns.rank() - 1) : with_columns;
}

Array MatmulShapes::batched(const Array& factor) const {
  Shape shape = batch_;
  shape.insert(shape.end(), factor.shape.end() - 2, factor.shape.end());
  return factor.broadcast_to(shape);
}

}  // namespace opconform::kernels
