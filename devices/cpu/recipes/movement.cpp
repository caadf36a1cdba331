// The reorder and concat primitives.
#include "devices/cpu/recipes/recipes.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::cpu {
namespace {

constexpr kernels::DTypes kMovable = kOneDnnSelectable | kernels::DTypes{OC_BOOL};

void reorder(Planner& planner, const Value& target, const Value& source) {
  planner.add_reorder(planner.in_place(source), planner.in_place(target));
}

Value source_of(const Planner& planner) {
  return planner.call.is_backward() ? planner.cotangent() : planner.input(0);
}

// A reorder to integers rounds and saturates, where a cast truncates and wraps.
void cast(Planner& planner) {
  if (!kOneDnnFloats.contains(planner.result().array.dtype)) throw NoPrimitive();
  reorder(planner, planner.result(), source_of(planner));
}

// For any op that keeps its elements in row-major order.
void reshape(Planner& planner) {
  const Value source = source_of(planner);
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

void concat(Planner& planner) {
  const Buffer result = planner.write(planner.result());
  Arguments arguments{{DNNL_ARG_DST, result}};
  std::vector<api::Layout> layouts;
  for (size_t i = 0; i < planner.call.input_count(); ++i) {
    const Buffer part = planner.read(planner.input(i));
    arguments.emplace_back(DNNL_ARG_MULTIPLE_SRC + static_cast<int>(i), part);
    layouts.push_back(part.layout);
  }
  planner.add(planner.describe.concat(kernels::axis_of(planner.call), layouts, result.layout),
              arguments);
}

void concat_backward(Planner& planner) {
  const int axis = kernels::axis_of(planner.call);
  const Value g = planner.cotangent();
  int64_t first = 0;
  for (size_t i = 0; i < planner.call.input_count(); ++i) {
    const int64_t extent = planner.call.input(i).shape()[axis];
    if (planner.call.wanted(i)) {
      reorder(planner, planner.result(i), g.with(g.array.sliced(axis, first, extent)));
    }
    first += extent;
  }
}

}  // namespace

std::vector<OpRecipes> movement_recipes() {
  return {
      {"cast", kMovable, cast, cast},
      {"reshape", kMovable, reshape, reshape},
      {"squeeze", kMovable, reshape, reshape},
      {"transpose", kMovable, transpose, transpose_backward},
      {"concat", kMovable, concat, concat_backward},
  };
}

}  // namespace opconform::cpu
