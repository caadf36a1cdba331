#include "reference/families/movement.hpp"

namespace opconform {
namespace {

OutputTypes gather_type(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& indices = call.input(1);
  require_indices(indices, AxisSplit(x.shape, call.attributes.integer("axis")).length);
  if (x.shape.empty()) return {{x.dtype, indices.shape}};
  Shape shape = x.shape;
  const auto axis = shape.begin() + resolve_axis(call.attributes.integer("axis"), x.rank());
  shape.insert(shape.erase(axis), indices.shape.begin(), indices.shape.end());
  return {{x.dtype, shape}};
}

Sources gather_sources(const Call& call, const Shape&) {
  const AxisSplit x(call.input(0).shape, call.attributes.integer("axis"));
  Sources sources;
  for (int64_t before = 0; before < x.outer; ++before) {
    for (const Integer index : call.input(1).integers) {
      for (int64_t after = 0; after < x.inner; ++after) {
        sources.push_back({0, x.position(before, resolve_index(index, x.length), after)});
      }
    }
  }
  return sources;
}

OutputTypes nonzero_type(const Call& call) {
  return {{DType::int64, {kDataDependent, std::ssize(call.input(0).shape)}}};
}

void nonzero(const Call& call, Answer& answer) {
  const Tensor& x = call.input(0);
  Tensor& found = answer.results[0];
  found.shape[0] = 0;
  for (int64_t i = 0, count = x.count(); i < count; ++i) {
    if (x.number(i) == 0) continue;
    ++found.shape[0];
    for (const int64_t coordinate : unravel(i, x.shape)) found.integers.emplace_back(coordinate);
  }
}

const Definitions definitions{
    movement("gather", gather_type, gather_sources),
    {.name = "nonzero", .infer = nonzero_type, .forward = nonzero},
};

}  // namespace
}  // namespace opconform
