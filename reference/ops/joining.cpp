// Ops that put tensors together along an axis, or take one apart.

#include "reference/families/movement.hpp"

namespace opconform::joining_ops {
namespace {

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

OutputTypes stack_type(const Call& call) {
  const Tensor& first = call.input(0);
  for (size_t input = 1; input < call.inputs.size(); ++input) {
    require_same_dtype(first, call.input(input));
    require_shape(call.input(input), first.shape, "a tensor");
  }
  Shape shape = first.shape;
  shape.insert(shape.begin() + resolve_axis(call.attributes.integer("axis"), first.rank() + 1),
               std::ssize(call.inputs));
  return {{first.dtype, shape}};
}

Sources joined_sources(const Call& call, const Shape& output) {
  const int64_t axis = call.attributes.integer("axis");
  Sources sources(element_count(output));
  auto next = sources.begin();
  for (int64_t before = 0, outer = AxisSplit(output, axis).outer; before < outer; ++before) {
    for (size_t input = 0; input < call.inputs.size(); ++input) {
      const int64_t block = call.input(input).count() / outer;
      for (int64_t i = 0; i < block; ++i) *next++ = {input, before * block + i};
    }
  }
  return sources;
}

OutputTypes split_types(const Call& call) {
  const Tensor& x = call.input(0);
  require(x.rank() > 0, "a 0-D tensor cannot be split");
  const size_t axis = resolve_axis(call.attributes.integer("axis"), x.rank());
  OutputTypes parts;
  int64_t left = x.shape[axis];
  for (const int64_t size : call.attributes.integers("sizes")) {
    require(size >= 0 && size <= left, "a size is negative, or passes the end of the axis");
    left -= size;
    parts.push_back(x);
    parts.back().shape[axis] = size;
  }
  require(left == 0 && !parts.empty(), "the sizes do not add up to the extent of the axis");
  return parts;
}

Sources split_sources(const Call& call, const Shape&) {
  const AxisSplit x(call.input(0).shape, call.attributes.integer("axis"));
  Sources sources(call.input(0).count());
  auto next = sources.begin();
  int64_t first = 0;
  for (const int64_t size : call.attributes.integers("sizes")) {
    for (int64_t before = 0; before < x.outer; ++before) {
      for (int64_t i = 0; i < size * x.inner; ++i) *next++ = {0, x.position(before, first, 0) + i};
    }
    first += size;
  }
  return sources;
}

const Definitions definitions{
    movement("concat", concat_type, joined_sources),
    movement("stack", stack_type, joined_sources),
    movement("split", split_types, split_sources),
};

}  // namespace
}  // namespace opconform::joining_ops
