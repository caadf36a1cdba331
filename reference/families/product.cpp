#include "reference/families/product.hpp"

namespace opconform {

bool may_leave_range(const Row& factors, double weight) {
  Product<> product;
  for (const Ball factor : factors) product.multiply(factor);
  product.multiply(weight);
  return product.total().is_unconstrained();
}

Row product_gradient(const Row& factors, Ball stored_product, Ball cotangent) {
  if (may_leave_range(factors, cotangent.reach())) return Row(factors.size(), unconstrained(0));
  Row others(factors.size(), 1);
  Ball before = 1;
  Ball after = 1;
  for (size_t i = 0, j = factors.size() - 1; i < factors.size(); ++i, --j) {
    others[i] = others[i] * before;
    others[j] = others[j] * after;
    before = before * factors[i];
    after = after * factors[j];
  }
  for (size_t i = 0; i < factors.size(); ++i) {
    others[i] = cotangent * others[i];
    if (factors[i].is_exactly(0)) continue;
    others[i] = hull(others[i], hull(cotangent * (stored_product / factors[i]),
                                     cotangent * stored_product / factors[i]));
  }
  return others;
}

}  // namespace opconform
