// The reorder and concat primitives, where they move data.
#include <vector>

#include "devices/cpu/recipes/recipes.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::cpu::movement_recipes {
namespace {

void reorder(Planner& planner, const Value& target, const Value& source) {
  planner.add_reorder(planner.in_place(source), planner.in_place(target));
}

// For any op that keeps its elements in row-major order.
void reshape(Planner& planner) {
  const Value source = planner.source();
  const Shape& shape = source.array.shape;
  planner.add_reorder(
      planner.in_place(source),
      planner.write_reshaped(planner.result(), shape, dense_layout(source.array.dtype, shape)));
}

Value permuted(const Planner& planner, const Value& value) {
  return value.with(value.array.permuted(
      kernels::resolve_axes(planner.call.attribute("perm").integers(), value.array.rank())));
}

void transpose(Planner& planner) {
  reorder(planner, planner.result(), permuted(planner, planner.input(0)));
}

void transpose_backward(Planner& planner) {
  reorder(planner, permuted(planner, planner.result()), planner.cotangent());
}

int axis_in(const Planner& planner, const Value& whole) {
  return kernels::resolve_axis(planner.call.attribute("axis").integer(), whole.array.rank());
}

// The inputs of `stack` do not have the joined axis, so this adds it.
Value as_part(const Value& value, const Value& whole, int axis) {
  return value.array.rank() < whole.array.rank() ? value.with(value.array.unsqueezed(axis)) : value;
}

void join(Planner& planner, const std::vector<Value>& parts) {
  const Value whole = planner.result();
  const int axis = axis_in(planner, whole);
  const Buffer result = planner.write(whole);
  Arguments arguments{{DNNL_ARG_DST, result}};
  std::vector<api::Layout> layouts;
  for (const Value& value : parts) {
    const Buffer part = planner.read(as_part(value, whole, axis));
    arguments.emplace_back(DNNL_ARG_MULTIPLE_SRC + static_cast<int>(layouts.size()), part);
    layouts.push_back(part.layout);
  }
  planner.add(planner.describe.concat(axis, layouts, result.layout), arguments);
}

// Copies consecutive slices to the results, or going backward, to those that are wanted.
void divide(Planner& planner, const Shape& extents) {
  const Value whole = planner.source();
  const int axis = axis_in(planner, whole);
  int64_t first = 0;
  for (size_t i = 0; i < extents.size(); first += extents[i++]) {
    if (planner.call.is_backward() && !planner.call.wanted(i)) continue;
    reorder(planner, as_part(planner.result(i), whole, axis),
            whole.with(whole.array.sliced(axis, first, extents[i])));
  }
}

void concat(Planner& planner) {
  std::vector<Value> parts(planner.call.input_count());
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = planner.input(i);
  join(planner, parts);
}

void concat_backward(Planner& planner) {
  const Value whole = planner.cotangent();
  const int axis = axis_in(planner, whole);
  Shape extents(planner.call.input_count());
  for (size_t i = 0; i < extents.size(); ++i) {
    extents[i] = as_part(planner.input(i), whole, axis).array.shape[axis];
  }
  divide(planner, extents);
}

void split(Planner& planner) { divide(planner, planner.call.attribute("sizes").integers()); }

void split_backward(Planner& planner) {
  std::vector<Value> parts(planner.call.attribute("sizes").integers().size());
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = planner.cotangent(i);
  join(planner, parts);
}

const Recipes kRecipes{
    {"reshape", kOneDnnDTypes, reshape, reshape},
    {"flatten", kOneDnnDTypes, reshape, reshape},
    {"squeeze", kOneDnnDTypes, reshape, reshape},
    {"unsqueeze", kOneDnnDTypes, reshape, reshape},
    {"transpose", kOneDnnDTypes, transpose, transpose_backward},
    {"concat", kOneDnnDTypes, concat, concat_backward},
    {"stack", kOneDnnDTypes, concat, concat_backward},
    {"split", kOneDnnDTypes, split, split_backward},
};

}  // namespace
}  // namespace opconform::cpu::movement_recipes
