#include "reference/families/reduction.hpp"
#include "reference/families/slice_axes.hpp"

namespace opconform {
namespace {

Shape reduced_shape(const Call& call, bool needs_elements) {
  const Shape& input = call.input(0).shape;
  const std::vector<bool> reduced = reduced_axes(call);
  Shape shape;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    require(!needs_elements || !reduced[axis] || input[axis] > 0,
            "this reduction has no value over an extent of 0");
    if (!reduced[axis] || call.attributes.flag("keepdims"))
      shape.push_back(reduced[axis] ? 1 : input[axis]);
  }
  return shape;
}

std::vector<SliceAxis> kept_axes(const Call& call) {
  const std::vector<bool> reduced = reduced_axes(call);
  std::vector<SliceAxis> axes;
  for (size_t axis = 0; axis < call.input(0).rank(); ++axis) {
    if (reduced[axis]) continue;
    SliceAxis kept = axis_of_first_input(call, axis);
    if (!call.attributes.flag("keepdims")) kept.of_output = axes.size();
    axes.push_back(std::move(kept));
  }
  return axes;
}

}  // namespace

std::vector<bool> reduced_axes(const Call& call) {
  const size_t rank = call.input(0).rank();
  const Attributes& attributes = call.attributes;
  const bool single = attributes.find("axis") != nullptr;
  const bool all = attributes.is_null(single ? "axis" : "axes");
  std::vector<bool> reduced(std::max<size_t>(rank, 1), all);
  if (all) return reduced;
  for (const int64_t axis :
       single ? Shape{attributes.integer("axis")} : attributes.integers("axes")) {
    require(!reduced[resolve_axis(axis, rank)], "an axis is listed twice");
    reduced[resolve_axis(axis, rank)] = true;
  }
  return reduced;
}

Rows reduced_rows(const Call& call) { return {call.input(0).shape, reduced_axes(call)}; }

Op reduction_with_attributes(std::string name,
                             const std::function<ReductionFormula(const Attributes&)>& formula) {
  Op op{.name = std::move(name)};
  op.infer = [formula](const Call& call) {
    const ReductionFormula f = formula(call.attributes);
    return OutputTypes{
        {f.dtype.value_or(call.input(0).dtype), reduced_shape(call, f.needs_elements)}};
  };
  op.forward = [formula](const Call& call, Answer& answer) {
    formula(call.attributes).forward(call.input(0), reduced_rows(call), answer.results[0]);
  };
  op.backward = [formula](const Call& call, const Upstream& upstream, Answer& gradients) {
    const ReductionFormula f = formula(call.attributes);
    const Rows rows = reduced_rows(call);
    Row x;
    std::vector<Place> places(f.share ? rows.length() : 0);
    for (int64_t row = 0; row < rows.count() && rows.length() > 0; ++row) {
      rows.read(call.input(0).reals, row, x);
      const Ball cotangent = upstream.cotangents[0].reals[row];
      if (f.share) {
        for (int64_t i = 0; i < rows.length(); ++i) places[i].position = rows.position(row, i);
        f.share(x, places, cotangent, gradients);
      } else {
        rows.write(f.gradient(x, upstream.outputs[0].reals[row], cotangent), row,
                   gradients.results[0].reals);
      }
    }
  };
  op.parts = [](const Call& call, size_t) {
    const Rows rows = reduced_rows(call);
    return IndependentParts{rows.count(), rows.membership(),
                            strided_positions({rows.count()}, {1})};
  };
  op.slice_axes = kept_axes;
  return op;
}

Op reduction(std::string name, const ReductionFormula& formula) {
  Op op =
      reduction_with_attributes(std::move(name), [formula](const Attributes&) { return formula; });
  if (!formula.gradient && !formula.share) op.backward = nullptr;
  return op;
}

}  // namespace opconform
