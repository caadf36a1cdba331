#include <fmt/format.h>

#include "reference/families/movement.hpp"

namespace opconform::shape_ops {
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

Shape unsqueezed(const Call& call) {
  const Shape& input = call.input(0).shape;
  const Shape& axes = call.attributes.integers("axes");
  std::vector<bool> added(input.size() + axes.size());
  for (const size_t axis : resolve_axes(axes, added.size())) added[axis] = true;
  Shape shape;
  auto extent = input.begin();
  for (const bool is_new : added) shape.push_back(is_new ? 1 : *extent++);
  return shape;
}

Shape flattened(const Call& call) {
  Shape shape = call.input(0).shape;
  const size_t first = resolve_axis(call.attributes.integer("start_axis"), shape.size());
  const size_t last = resolve_axis(call.attributes.integer("end_axis"), shape.size());
  require(first <= last, "start_axis comes after end_axis");
  if (shape.empty()) return {1};
  shape[last] = element_count(std::span(shape).subspan(first, last - first + 1));
  shape.erase(shape.begin() + first, shape.begin() + last);
  return shape;
}

OutputTypes size_type(const Call&) { return {{DType::int64, {}}}; }

void size(const Call& call, Answer& answer) {
  answer.results[0].integers[0] = call.input(0).count();
}

OutputTypes extents_type(const Call& call) {
  return {{DType::int64, {std::ssize(call.input(0).shape)}}};
}

void extents(const Call& call, Answer& answer) {
  std::ranges::copy(call.input(0).shape, answer.results[0].integers.begin());
}

const Definitions definitions{
    {.name = "size", .infer = size_type, .forward = size, .moves_data = true},
    {.name = "shape", .infer = extents_type, .forward = extents, .moves_data = true},
    reshaping("reshape", reshaped),
    reshaping("flatten", flattened),
    reshaping("squeeze", squeezed),
    reshaping("unsqueeze", unsqueezed),
};

}  // namespace
}  // namespace opconform::shape_ops
