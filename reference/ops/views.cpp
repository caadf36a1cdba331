// Ops that read their input, or write to a copy of it, through other strides.

#include <fmt/format.h>

#include "reference/families/movement.hpp"

namespace opconform::views_ops {
namespace {

struct View {
  Shape shape;
  Shape strides;
  int64_t offset = 0;

  static View of(const Tensor& x) { return {x.shape, dense_strides(x.shape)}; }

  void append(int64_t extent, int64_t stride) {
    shape.push_back(extent);
    strides.push_back(stride);
  }

  void slice(size_t axis, int64_t first, int64_t count, int64_t step) {
    if (count > 0) offset += first * strides[axis];
    if (count > 1) strides[axis] *= step;
    shape[axis] = count;
  }
};

Op viewing(std::string name, View (*view)(const View& x, const Attributes&)) {
  const auto view_of = [view](const Call& call) {
    return view(View::of(call.input(0)), call.attributes);
  };
  return rearrangement(
      std::move(name), [view_of](const Call& call) { return view_of(call).shape; },
      [view_of](const Call& call, const Shape&) {
        const View seen = view_of(call);
        return strided_positions(seen.shape, seen.strides, seen.offset);
      });
}

View transposed(const View& x, const Attributes& attributes) {
  const Shape& perm = attributes.integers("perm");
  require(perm.size() == x.shape.size(), "perm needs one entry per axis");
  View view;
  for (const size_t axis : resolve_axes(perm, perm.size()))
    view.append(x.shape[axis], x.strides[axis]);
  return view;
}

View stretched(const View& x, const Attributes& attributes) {
  const Shape shape = checked_shape(attributes.integers("shape"));
  if (broadcast(x.shape, shape) != shape) {
    throw InvalidCall(fmt::format("cannot broadcast {} to {}", describe(x.shape), describe(shape)));
  }
  View view{shape, Shape(shape.size() - x.shape.size())};
  for (size_t axis = 0; axis < x.shape.size(); ++axis)
    view.strides.push_back(x.shape[axis] == 1 ? 0 : x.strides[axis]);
  return view;
}

View sliced(const View& x, const Attributes& attributes) {
  const Shape& starts = attributes.integers("starts");
  const Shape& ends = attributes.integers("ends");
  const Shape& steps = attributes.integers("steps");
  const std::vector<size_t> axes = resolve_axes(attributes.integers("axes"), x.shape.size());
  require(starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size(),
          "starts, ends, axes and steps differ in length");
  require(axes.empty() || !x.shape.empty(), "a 0-D tensor cannot be sliced");
  View view = x;
  for (size_t i = 0; i < axes.size(); ++i) {
    require(steps[i] != 0, "a step is 0");
    const int64_t extent = x.shape[axes[i]];
    const int64_t direction = steps[i] > 0 ? 1 : -1;
    const auto clamped = [&](int64_t index) {
      const int64_t lowest = std::min<int64_t>(direction, 0);
      return std::clamp(index < 0 ? index + extent : index, lowest, lowest + extent);
    };
    const int64_t distance = clamped(ends[i]) - clamped(starts[i]);
    const int64_t count = distance * direction > 0 ? (distance - direction) / steps[i] + 1 : 0;
    view.slice(axes[i], clamped(starts[i]), count, steps[i]);
  }
  return view;
}

View flipped(const View& x, const Attributes& attributes) {
  View view = x;
  for (const size_t axis : resolve_axes(attributes.integers("axes"), x.shape.size())) {
    if (!x.shape.empty()) view.slice(axis, x.shape[axis] - 1, x.shape[axis], -1);
  }
  return view;
}

View diagonal(const View& x, const Attributes& attributes) {
  const std::vector<size_t> axes =
      resolve_axes({attributes.integer("axis1"), attributes.integer("axis2")}, x.shape.size());
  const int64_t rows = x.shape[axes[0]];
  const int64_t columns = x.shape[axes[1]];
  const int64_t offset = std::clamp(attributes.integer("offset"), -rows, columns);
  const int64_t row = std::max<int64_t>(-offset, 0);
  const int64_t column = std::max<int64_t>(offset, 0);
  View view{.offset = row * x.strides[axes[0]] + column * x.strides[axes[1]]};
  for (size_t axis = 0; axis < x.shape.size(); ++axis) {
    if (axis != axes[0] && axis != axes[1]) view.append(x.shape[axis], x.strides[axis]);
  }
  view.append(std::min(rows - row, columns - column), x.strides[axes[0]] + x.strides[axes[1]]);
  return view;
}

/// The slice of x that slice_scatter replaces.
View replaced_slice(const Call& call) {
  const Attributes& given = call.attributes;
  require(given.integer("step") > 0, "step must be positive");
  Attributes slice;
  slice.set("starts", Shape{given.is_null("start") ? 0 : given.integer("start")});
  slice.set("ends", Shape{given.is_null("end") ? INT64_MAX : given.integer("end")});
  slice.set("axes", Shape{given.integer("axis")});
  slice.set("steps", Shape{given.integer("step")});
  return sliced(View::of(call.input(0)), slice);
}

OutputTypes slice_scatter_type(const Call& call) {
  require_same_dtype(call.input(0), call.input(1));
  require_shape(call.input(1), replaced_slice(call).shape, "source");
  return {call.input(0)};
}

Sources slice_scatter_sources(const Call& call, const Shape& output) {
  Sources sources = from_input(0, identity_positions(output));
  const View slice = replaced_slice(call);
  int64_t next = 0;
  for (const int64_t position : strided_positions(slice.shape, slice.strides, slice.offset))
    sources[position] = {1, next++};
  return sources;
}

const Definitions definitions{
    viewing("transpose", transposed),
    viewing("broadcast_to", stretched),
    viewing("slice", sliced),
    viewing("flip", flipped),
    viewing("diagonal", diagonal),
    movement("slice_scatter", slice_scatter_type, slice_scatter_sources),
};

}  // namespace
}  // namespace opconform::views_ops
