#include "reference/families/rows.hpp"

namespace opconform {

Rows::Rows(const Shape& shape, const std::vector<bool>& along) {
  Shape kept = shape;
  Shape row = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) (along[axis] ? kept : row)[axis] = 1;
  const Shape strides = dense_strides(shape);
  starts_ = strided_positions(kept, strides);
  steps_ = strided_positions(row, strides);
}

Rows Rows::along_axis(const Shape& shape, int64_t axis) {
  std::vector<bool> along(shape.size() + 1);
  along[resolve_axis(axis, shape.size())] = true;
  return {shape, along};
}

Rows Rows::from_axis(const Shape& shape, int64_t axis) {
  std::vector<bool> along(resolve_axis(axis, shape.size()), false);
  along.resize(shape.size(), true);
  return {shape, along};
}

IndexMap Rows::membership() const {
  IndexMap rows(count() * length());
  for (int64_t row = 0; row < count(); ++row) {
    for (int64_t i = 0; i < length(); ++i) rows[position(row, i)] = row;
  }
  return rows;
}

IndependentParts row_parts(const Rows& input, const Rows& output) {
  return {input.count(), input.membership(), output.membership()};
}

}  // namespace opconform
