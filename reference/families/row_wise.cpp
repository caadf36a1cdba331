#include "reference/families/row_wise.hpp"
#include "reference/families/slice_axes.hpp"

namespace opconform {

Rows rows_along_axis(const Call& call, const Shape& shape) {
  return Rows::along_axis(shape, call.attributes.integer("axis"));
}

Op row_wise(std::string name, const RowFormula& formula) {
  Op op{.name = std::move(name)};
  op.infer = [formula](const Call& call) {
    const Tensor& x = call.input(0);
    require(is_float(x.dtype) || formula.integer, "the input must be a float");
    resolve_axis(call.attributes.integer("axis"), x.rank());
    return OutputTypes{x};
  };
  op.forward = [formula](const Call& call, Answer& answer) {
    const Tensor& x = call.input(0);
    Tensor& y = answer.results[0];
    const Rows rows = rows_along_axis(call, x.shape);
    Tensor values;
    for (int64_t row = 0; row < rows.count() && rows.length() > 0; ++row) {
      if (is_float(x.dtype)) {
        rows.write(formula.value(rows.read(x.reals, row, values.reals), call), row, y.reals);
      } else {
        rows.write(formula.integer(rows.read(x.integers, row, values.integers), call), row,
                   y.integers);
      }
    }
  };
  op.backward = [formula](const Call& call, const Upstream& upstream, Answer& gradients) {
    const Rows rows = rows_along_axis(call, call.input(0).shape);
    Row x;
    Row y;
    Row cotangent;
    for (int64_t row = 0; row < rows.count() && rows.length() > 0; ++row) {
      rows.read(call.input(0).reals, row, x);
      rows.read(upstream.outputs[0].reals, row, y);
      rows.read(upstream.cotangents[0].reals, row, cotangent);
      const Row gradient = formula.gradient(x, y, cotangent, call.attributes);
      rows.write(gradient, row, gradients.results[0].reals);
    }
  };
  op.parts = [](const Call& call, size_t) {
    const Rows rows = rows_along_axis(call, call.input(0).shape);
    return row_parts(rows, rows);
  };
  op.slice_axes = [](const Call& call) {
    const size_t rank = call.input(0).rank();
    std::vector<SliceAxis> axes;
    for (size_t axis = 0; axis < rank; ++axis) {
      if (axis != resolve_axis(call.attributes.integer("axis"), rank))
        axes.push_back(axis_of_first_input(call, axis));
    }
    return axes;
  };
  return op;
}

}  // namespace opconform
