#pragma once

#include "reference/families/rows.hpp"

namespace opconform {

/// An op that maps each row along its `axis` attribute to a row of the same length.
struct RowFormula {
  std::function<Row(const Row& x, const Call&)> value;
  /// The gradient of a row, given the row, its stored output and the cotangent.
  std::function<Row(const Row& x, const Row& y, const Row& cotangent, const Attributes&)> gradient;
  std::function<std::vector<Integer>(const std::vector<Integer>& x, const Call&)> integer;
};

Op row_wise(std::string name, const RowFormula& formula);

/// The rows of a tensor of this shape along the call's `axis`.
Rows rows_along_axis(const Call& call, const Shape& shape);

}  // namespace opconform
