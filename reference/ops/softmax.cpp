#include "reference/families/exponentials.hpp"
#include "reference/families/row_wise.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform {
namespace {

template <Ball (Exponentials::*kFormula)(size_t) const>
Row each_element(const Row& x, const Attributes&) {
  const Exponentials row(x);
  Row y(x.size());
  for (size_t i = 0; i < x.size(); ++i) y[i] = (row.*kFormula)(i);
  return y;
}

Row through_softmax(const Row&, const Row& y, const Row& g, const Attributes&) {
  Sum<> sum;
  for (size_t i = 0; i < y.size(); ++i) sum.add_product(g[i], y[i]);
  const Ball mean = sum.total();
  Row gradient(y.size());
  for (size_t i = 0; i < y.size(); ++i) gradient[i] = softmax_gradient(y[i], g[i], mean);
  return gradient;
}

Row through_log_softmax(const Row& x, const Row& y, const Row& g, const Attributes&) {
  const Exponentials row(x);
  const Ball total = sum_of(g).total();
  Row gradient(y.size());
  for (size_t i = 0; i < y.size(); ++i)
    gradient[i] = g[i] - hull(row.softmax(i), real::exp(y[i])) * total;
  return gradient;
}

const Definitions definitions{
    row_wise("softmax",
             {.value = each_element<&Exponentials::softmax>, .gradient = through_softmax}),
    row_wise("log_softmax",
             {.value = each_element<&Exponentials::log_softmax>, .gradient = through_log_softmax}),
};

}  // namespace
}  // namespace opconform
