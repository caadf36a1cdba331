#pragma once

#include "reference/op.hpp"

namespace opconform {

/// Throws InvalidCall unless `value` can be cast to the dtype without overflow.
void require_castable(double value, DType dtype);

/// Sets every element to an attribute's value, cast to the tensor's dtype.
void fill_with(double value, Tensor& tensor);

}  // namespace opconform
