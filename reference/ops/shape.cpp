#include <fmt/format.h>

#include "reference/families/movement.hpp"

namespace opconform {
namespace {

Shape reshaped(const Call& call) {
  Shape shape = call.attributes.integers("shape");
  const int64_t count = call.input(0).count();
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    require(element_count(shape) != 0, "an extent of -1 is ambiguous beside an extent of 0");
    *free = count / element_count(shape);
  }
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; }) ||
      element_count(shape) != count) {
    throw InvalidCall(fmt::format("cannot reshape {} to {}", describe(call.input(0).shape),
                                  describe(call.attributes.integers("shape"))));
  }
  return shape;
}

Shape squeezed(const Call& call) {
  const Shape& input = call.input(0).shape;
  const Shape& axes = call.attributes.integers("axes");
  std::vector<bool> listed(input.size() + 1, axes.empty());
  for (const int64_t axis : axes) listed[resolve_axis(axis, input.size())] = true;
  Shape shape;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (!listed[axis] || input[axis] != 1) shape.push_back(input[axis]);
  }
  return shape;
}

Shape permuted(const Shape& values, const Call& call) {
  const Shape& perm = call.attributes.integers("perm");
  require(perm.size() == values.size(), "perm needs one entry per axis");
  std::vector<bool> used(values.size());
  Shape result;
  for (const int64_t entry : perm) {
    const size_t axis = resolve_axis(entry, values.size());
    require(!used[axis], "perm lists an axis twice");
    used[axis] = true;
    result.push_back(values[axis]);
  }
  return result;
}

OutputTypes transpose_type(const Call& call) {
  return {{call.input(0).dtype, permuted(call.input(0).shape, call)}};
}

Sources transpose_sources(const Call& call, const Shape& output) {
  return from_input(0,
                    strided_positions(output, permuted(dense_strides(call.input(0).shape), call)));
}

OutputTypes concat_type(const Call& call) {
  const Tensor& first = call.input(0);
  require(first.rank() > 0, "0-D tensors cannot be concatenated");
  const size_t axis = resolve_axis(call.attributes.integer("axis"), first.rank());
  Shape shape = first.shape;
  for (size_t input = 1; input < call.inputs.size(); ++input) {
    const Tensor& x = call.input(input);
    require_same_dtype(first, x);
    require(x.rank() == first.rank(), "the tensors differ in rank");
    Shape expected = first.shape;
    expected[axis] = x.shape[axis];
    require_shape(x, expected, "a tensor");
    shape[axis] += x.shape[axis];
  }
  return {{first.dtype, shape}};
}

Sources concat_sources(const Call& call, const Shape& output) {
  const int64_t axis = call.attributes.integer("axis");
  Sources sources;
  for (int64_t before = 0, outer = AxisSplit(output, axis).outer; before < outer; ++before) {
    for (size_t input = 0; input < call.inputs.size(); ++input) {
      const int64_t block = call.input(input).count() / outer;
      for (int64_t i = 0; i < block; ++i) sources.push_back({input, before * block + i});
    }
  }
  return sources;
}

const Definitions definitions{
    {.name = "size",
     .infer =
         [](const Call&) {
           return OutputTypes{{DType::int64, {}}};
         },
     .forward = [](const Call& call,
                   Answer& answer) { answer.results[0].integers[0] = call.input(0).count(); }},
    reshaping("reshape", reshaped),
    reshaping("squeeze", squeezed),
    movement("transpose", transpose_type, transpose_sources),
    movement("concat", concat_type, concat_sources),
};

}  // namespace
}  // namespace opconform
