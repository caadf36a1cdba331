#include "reference/families/slice_axes.hpp"

namespace opconform {

SliceAxis axis_of_first_input(const Call& call, size_t axis) {
  SliceAxis made{call.input(0).shape[axis], std::vector<std::optional<size_t>>(call.inputs.size()),
                 axis};
  made.of_inputs[0] = axis;
  return made;
}

std::vector<SliceAxis> broadcast_axes(const Call& call, const Shape& output) {
  std::vector<SliceAxis> axes;
  for (size_t axis = 0; axis < output.size(); ++axis) {
    SliceAxis& made = axes.emplace_back(SliceAxis{output[axis], {}, axis});
    for (size_t input = 0; input < call.inputs.size(); ++input)
      share_with_broadcast_input(made, call, input, output.size());
  }
  return axes;
}

void share_with_broadcast_input(SliceAxis& axis, const Call& call, size_t input, size_t rank) {
  axis.of_inputs.resize(call.inputs.size());
  if (!call.has(input)) return;
  const Shape& shape = call.input(input).shape;
  if (axis.of_output + shape.size() < rank) return;
  const size_t own = axis.of_output + shape.size() - rank;
  if (shape[own] != 1) axis.of_inputs[input] = own;
}

}  // namespace opconform
