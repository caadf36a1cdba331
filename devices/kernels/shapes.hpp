// Shape inference that several families or devices share. Invalid calls throw Invalid.
#pragma once

#include <cstdint>
#include <opconform/call.hpp>

#include "devices/kernels/array.hpp"

namespace opconform::kernels {

// Counts a negative axis from the end. A 0-D tensor has the axes of shape [1].
int resolve_axis(int64_t axis, int rank);
// Likewise, in the order given; duplicates are invalid.
Axes resolve_axes(const std::vector<int64_t>& axes, int rank);
// The attribute `axis`, resolved for the first input.
int axis_of(const Call& call);
// The array, as at least 1-D, with this axis last.
Array rows_along(const Array& array, int axis);
// first, first + 1, ..., end - 1.
Axes axis_range(int first, int end);

Shape broadcast_shapes(const Shape& a, const Shape& b);
// Returns the shape. It is invalid if an extent is negative or the element count overflows.
Shape checked_shape(const Shape& shape);

// What a reduction's attributes mean for its first input, taken as at least 1-D.
struct Reduction {
  // `axes_attribute` is null, an integer or a list.
  Reduction(const Call& call, const char* axes_attribute);

  // The input, or an array of its shape, with one row per result.
  Array rows_of(const Array& array) const { return array.padded_to(1).with_last(axes); }

  Axes axes;           // Ascending.
  int64_t length = 1;  // Elements per result.
  Shape kept_shape;    // The input's, with 1 at each reduced axis.
  Shape result_shape;
};

// The operands of matmul as stacks of matrices: 1-D ones promoted, transposes applied, and batch
// axes padded to one rank but not broadcast.
class MatmulShapes {
 public:
  explicit MatmulShapes(const Call& call);

  // These take the operand or its gradient, and the result or its cotangent.
  Array left(const Array& x) const;
  Array right(const Array& y) const;
  Array product(const Array& result) const;
  // A left or right factor, repeated over the whole batch.
  Array batched(const Array& factor) const;

  const Shape& result_shape() const { return result_shape_; }

 private:
  bool x_is_vector_;
  bool y_is_vector_;
  bool transpose_x_;
  bool transpose_y_;
  int rank_;
  Shape batch_;
  Shape result_shape_;
};

}  // namespace opconform::kernels
