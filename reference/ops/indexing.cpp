#include "reference/families/movement.hpp"

namespace opconform::indexing_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kIndices = 1;

Shape taken_shape(const Call& call, int64_t axis) {
  const Tensor& indices = call.input(kIndices);
  Shape shape = call.input(kX).shape;
  require_indices(indices, AxisSplit(shape, axis).length);
  if (shape.empty()) return indices.shape;
  shape.insert(shape.erase(shape.begin() + resolve_axis(axis, shape.size())), indices.shape.begin(),
               indices.shape.end());
  return shape;
}

IndexMap taken_positions(const Call& call, int64_t axis) {
  const AxisSplit x(call.input(kX).shape, axis);
  IndexMap positions;
  for (int64_t before = 0; before < x.outer; ++before) {
    for (const Integer index : call.input(kIndices).integers) {
      for (int64_t after = 0; after < x.inner; ++after)
        positions.push_back(x.position(before, resolve_index(index, x.length), after));
    }
  }
  return positions;
}

/// The axes of x after the one that is indexed, such as the columns of a table.
std::vector<SliceAxis> trailing_axes(const Call& call, int64_t indexed) {
  const Shape& shape = call.input(kX).shape;
  std::vector<SliceAxis> axes;
  for (size_t axis = resolve_axis(indexed, shape.size()) + 1; axis < shape.size(); ++axis)
    axes.push_back({shape[axis], {axis, std::nullopt}, axis + call.input(kIndices).rank() - 1});
  return axes;
}

Op gather() {
  Op op = rearrangement(
      "gather", [](const Call& call) { return taken_shape(call, call.attributes.integer("axis")); },
      [](const Call& call, const Shape&) {
        return taken_positions(call, call.attributes.integer("axis"));
      });
  op.slice_axes = [](const Call& call) {
    return trailing_axes(call, call.attributes.integer("axis"));
  };
  return op;
}

/// The elements of an embedding's weight that lie in its padding row.
IndexMap padding_positions(const Call& call) {
  if (call.attributes.is_null("padding_index")) return {};
  const Shape& weight = call.input(kX).shape;
  const int64_t row = resolve_index(call.attributes.integer("padding_index"), weight[0]);
  return strided_positions({weight[1]}, {1}, row * weight[1]);
}

Shape embedded_shape(const Call& call) {
  require(call.input(kX).rank() == 2, "the weight must be a matrix");
  if (!call.attributes.is_null("padding_index"))
    resolve_index(call.attributes.integer("padding_index"), call.input(kX).shape[0]);
  return taken_shape(call, 0);
}

Op embedding() {
  Op op = rearrangement("embedding", embedded_shape,
                        [](const Call& call, const Shape&) { return taken_positions(call, 0); });
  op.slice_axes = [](const Call& call) { return trailing_axes(call, 0); };
  op.backward = [lookup = op.backward](const Call& call, const Upstream& upstream,
                                       Answer& gradients) {
    lookup(call, upstream, gradients);
    for (const int64_t i : padding_positions(call)) gradients.results[kX].reals[i] = 0;
  };
  op.parts = [lookup = op.parts](const Call& call, size_t input) {
    IndependentParts parts = lookup(call, input);
    if (input == kX) parts.frozen = padding_positions(call);
    return parts;
  };
  return op;
}

Shape along_axis_shape(const Call& call) {
  const Tensor& indices = call.input(kIndices);
  const int64_t axis = call.attributes.integer("axis");
  Shape shape = call.input(kX).shape;
  require_indices(indices, AxisSplit(shape, axis).length);
  require(indices.rank() == shape.size(), "indices must have the rank of x");
  if (!shape.empty()) shape[resolve_axis(axis, shape.size())] = 1;
  return broadcast(shape, indices.shape);
}

IndexMap along_axis_positions(const Call& call, const Shape& output) {
  const Tensor& indices = call.input(kIndices);
  const Shape& shape = call.input(kX).shape;
  const AxisSplit x(shape, call.attributes.integer("axis"));
  Shape strides = dense_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || axis == resolve_axis(call.attributes.integer("axis"), shape.size()))
      strides[axis] = 0;
  }
  IndexMap positions = strided_positions(output, strides);
  const IndexMap from = broadcast_positions(indices.shape, output);
  for (size_t i = 0; i < positions.size(); ++i)
    positions[i] += resolve_index(indices.integers[from[i]], x.length) * x.inner;
  return positions;
}

Op gather_nd() {
  return rearrangement(
      "gather_nd",
      [](const Call& call) { return addressed_shape(call.input(kX).shape, call.input(kIndices)); },
      [](const Call& call, const Shape&) {
        return addressed_positions(call.input(kX).shape, call.input(kIndices));
      });
}

Shape selected_shape(const Call& call) {
  require(call.input(1).dtype == DType::boolean, "the mask must be bool");
  broadcast(call.input(kX).shape, call.input(1).shape);
  return {kDataDependent};
}

IndexMap selected_positions(const Call& call, const Shape&) {
  const Tensor& mask = call.input(1);
  const Shape shape = broadcast(call.input(kX).shape, mask.shape);
  const IndexMap in_x = broadcast_positions(call.input(kX).shape, shape);
  const IndexMap in_mask = broadcast_positions(mask.shape, shape);
  IndexMap positions;
  for (size_t i = 0; i < in_x.size(); ++i) {
    if (mask.integers[in_mask[i]].value != 0) positions.push_back(in_x[i]);
  }
  return positions;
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
    gather(),
    embedding(),
    rearrangement("take_along_axis", along_axis_shape, along_axis_positions),
    gather_nd(),
    rearrangement("masked_select", selected_shape, selected_positions),
    {.name = "nonzero", .infer = nonzero_type, .forward = nonzero},
};

}  // namespace
}  // namespace opconform::indexing_ops
