#pragma once

#include "reference/families/rows.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {

template <class Number>
Number product_of(const std::vector<Number>& factors) {
  Product<Number> product;
  for (const Number& factor : factors) product.multiply(factor);
  return product.total();
}

/// For each factor, the cotangent times the others: multiplied out, or divided out of the stored
/// product. A kernel that divides does so for a lone factor too.
Row product_gradient(const Row& factors, Ball stored_product, Ball cotangent);

/// Whether some of the factors, times a weight of up to this magnitude, can leave the range.
bool may_leave_range(const Row& factors, double weight);

}  // namespace opconform
