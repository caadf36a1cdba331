#include "reference/families/row_wise.hpp"
#include "reference/families/ties.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform {
namespace {

Row softmax(const Row& x, const Attributes&) {
  const Ball largest = largest_of(x);
  Row y(x.size());
  for (size_t i = 0; i < x.size(); ++i) y[i] = real::exp(x[i] - largest);
  const Ball total = sum_of(y).total();
  for (Ball& element : y) element = element / total;
  return y;
}

Row softmax_gradient(const Row&, const Row& y, const Row& g, const Attributes&) {
  Sum<> sum;
  for (size_t i = 0; i < y.size(); ++i) sum.add_product(g[i], y[i]);
  const Ball mean = sum.total();
  Row gradient(y.size());
  for (size_t i = 0; i < y.size(); ++i)
    gradient[i] = hull(y[i] * (g[i] - mean), y[i] * g[i] - y[i] * mean);
  return gradient;
}

const Definitions definitions{
    row_wise("softmax", {.value = softmax, .gradient = softmax_gradient})};

}  // namespace
}  // namespace opconform
