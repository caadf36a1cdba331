#pragma once

#include "reference/families/contraction.hpp"

namespace opconform {

/// Receives a position in the output plane, and the positions that it reads in the input plane, in
/// row-major order. Some may be kPadding.
using PlaceVisitor = std::function<void(int64_t place, const IndexMap& taps)>;

/// Appends the coordinates along one axis that the output at `place` on that axis reads.
using AxisTaps = std::function<void(size_t axis, int64_t place, IndexMap& coordinates)>;

/// Visits each place of `output`, with the outer product of its taps along each axis of `input`.
void for_each_place(const Shape& input, const Shape& output, const AxisTaps& along,
                    const PlaceVisitor& visit);

/// A window that slides over the spatial axes of an [N, C, spatial...] tensor.
struct Window {
  enum class Kind {
    floor,
    ceil,        ///< A last window may hang over the padding.
    transposed,  ///< It slides over the output, which the attribute `output_padding` lengthens.
  };

  Kind kind;
  Shape input;  ///< Spatial extents.
  Shape output;
  Shape kernel;
  Shape stride;
  Shape padding;  ///< Before the input, and after it too unless the call has a `padding_end`.
  Shape padding_end;
  Shape dilation;

  /// Reads stride, padding and any dilation from the attributes. Throws InvalidCall.
  Window(const Call& call, Shape kernel_extents, size_t spatial_rank, Kind kind);

  /// Taps that hang over the padding are left out.
  void for_each_place(const PlaceVisitor& visit) const;

 private:
  [[nodiscard]] int64_t span(size_t axis) const { return dilation[axis] * (kernel[axis] - 1) + 1; }
  [[nodiscard]] int64_t places_along(size_t axis) const;
  [[nodiscard]] int64_t covered_along(size_t axis, int64_t output_padding) const;
};

/// The spatial extents of the first input, which must be positive. Throws InvalidCall.
Shape spatial_extents(const Call& call, size_t spatial_rank);

/// The first input's shape with the spatial extents of the attribute `size`. Throws InvalidCall.
Shape resized_shape(const Call& call);

/// The IndependentParts of an op in which each plane of the first input gives that plane of an
/// output of this shape.
IndependentParts plane_parts(const Call& call, const Shape& output);

}  // namespace opconform
