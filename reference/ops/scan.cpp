#include "reference/families/other_dtypes.hpp"
#include "reference/families/product.hpp"
#include "reference/families/row_wise.hpp"

namespace opconform::scan_ops {
namespace {

/// The direction of a scan, and whether each total leaves out its own element.
struct ScanOrder {
  bool exclusive;
  bool reverse;

  static ScanOrder of(const Attributes& attributes) {
    return {attributes.flag("exclusive"), attributes.flag("reverse")};
  }
  [[nodiscard]] ScanOrder transposed() const { return {exclusive, !reverse}; }
  [[nodiscard]] size_t position(size_t step, size_t length) const {
    return reverse ? length - 1 - step : step;
  }
};

/// The accumulator's totals, as `include(accumulator, position)` takes in the row.
template <class Accumulator, class Include>
auto running(size_t length, ScanOrder order, Include include) {
  Accumulator accumulator;
  std::vector<decltype(accumulator.total())> totals(length);
  for (size_t step = 0; step < length; ++step) {
    const size_t i = order.position(step, length);
    if (order.exclusive) totals[i] = accumulator.total();
    include(accumulator, i);
    if (!order.exclusive) totals[i] = accumulator.total();
  }
  return totals;
}

template <class Number>
std::vector<Number> running_sums(const std::vector<Number>& x, ScanOrder order) {
  return running<Sum<Number>>(x.size(), order, [&](auto& sum, size_t i) { sum.add(x[i]); });
}

template <class Number>
std::vector<Number> running_products(const std::vector<Number>& x, ScanOrder order) {
  return running<Product<Number>>(x.size(), order,
                                  [&](auto& product, size_t i) { product.multiply(x[i]); });
}

const auto cumsum = [](const auto& x, const Call& call) {
  return running_sums(x, ScanOrder::of(call.attributes));
};

Row cumsum_gradient(const Row&, const Row&, const Row& cotangent, const Attributes& attributes) {
  return running_sums(cotangent, ScanOrder::of(attributes).transposed());
}

const auto cumprod = [](const auto& x, const Call& call) {
  return running_products(x, ScanOrder::of(call.attributes));
};

// Each factor is divided out of the weighted products that hold it. Multiplying the others out
// loses no more. The first zero is replaced by 1 instead, and nothing after it has any effect.
Row cumprod_gradient(const Row& x, const Row& y, const Row& cotangent,
                     const Attributes& attributes) {
  double weight = 1;
  for (const Ball element : cotangent) weight += element.reach();
  if (may_leave_range(x, weight)) return Row(x.size(), unconstrained(0));

  const ScanOrder order = ScanOrder::of(attributes);
  const auto weighted_sums = [&](const Row& products) {
    return running<Sum<>>(x.size(), order.transposed(), [&](Sum<>& sum, size_t i) {
      sum.add_product(cotangent[i], products[i]);
    });
  };
  const Row sums = weighted_sums(y);
  Row gradient(x.size());
  for (size_t step = 0; step < x.size(); ++step) {
    const size_t i = order.position(step, x.size());
    if (x[i].is_exactly(0)) {
      Row others = x;
      others[i] = 1;
      gradient[i] = weighted_sums(running_products(others, order))[i];
      break;
    }
    gradient[i] = sums[i] / x[i];
  }
  return gradient;
}

const Definitions definitions{
    row_wise("cumsum", {.value = cumsum, .gradient = cumsum_gradient, .integer = cumsum}),
    into_wide_dtype(
        row_wise("cumsum.wide", {.value = cumsum, .gradient = cumsum_gradient, .integer = cumsum})),
    row_wise("cumprod", {.value = cumprod, .gradient = cumprod_gradient, .integer = cumprod}),
};

}  // namespace
}  // namespace opconform::scan_ops
