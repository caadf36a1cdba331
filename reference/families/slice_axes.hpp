#pragma once

#include "reference/op.hpp"

namespace opconform {

/// An axis of the output that the first input has in the same place, and no other input has.
SliceAxis axis_of_first_input(const Call& call, size_t axis);

/// The axes of an output to which all inputs are broadcast.
std::vector<SliceAxis> broadcast_axes(const Call& call, const Shape& output);

/// Gives `axis` to an input that is broadcast to an output of this rank, unless its extent is 1.
void share_with_broadcast_input(SliceAxis& axis, const Call& call, size_t input, size_t rank);

}  // namespace opconform
