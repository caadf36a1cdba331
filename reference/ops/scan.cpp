#include "reference/families/row_wise.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {
namespace {

template <class Number>
std::vector<Number> running_sums(const std::vector<Number>& x, bool exclusive, bool reverse) {
  std::vector<Number> y(x.size());
  Sum<Number> sum;
  for (size_t step = 0; step < x.size(); ++step) {
    const size_t i = reverse ? x.size() - 1 - step : step;
    if (exclusive) y[i] = sum.total();
    sum.add(x[i]);
    if (!exclusive) y[i] = sum.total();
  }
  return y;
}

const auto cumsum = [](const auto& x, const Attributes& attributes) {
  return running_sums(x, attributes.flag("exclusive"), attributes.flag("reverse"));
};

Row cumsum_gradient(const Row&, const Row&, const Row& cotangent, const Attributes& attributes) {
  return running_sums(cotangent, attributes.flag("exclusive"), !attributes.flag("reverse"));
}

const Definitions definitions{
    row_wise("cumsum", {.value = cumsum, .gradient = cumsum_gradient, .integer = cumsum}),
};

}  // namespace
}  // namespace opconform
