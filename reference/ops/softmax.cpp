#include "reference/families/exponentials.hpp"
#include "reference/families/ranged.hpp"
#include "reference/families/row_wise.hpp"
#include "reference/numbers/accumulators.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform::softmax_ops {
namespace {

template <Ball (Exponentials::*kFormula)(size_t) const>
Row each_element(const Row& x, const Call& call) {
  const Exponentials row(x, call.random.has_input(0));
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
    gradient[i] = g[i] - as_probability(hull(row.softmax(i), real::exp(y[i]))) * total;
  return gradient;
}

/// In a row that holds +inf the formula gives NaN, and its limit is as good an answer: `at` for a
/// lone +inf, and `beside` for the other elements.
Op with_limits_at_infinity(Op op, double at, double beside) {
  op.forward = [=, formula = op.forward](const Call& call, Answer& answer) {
    formula(call, answer);
    const Tensor& x = call.input(0);
    if (std::ranges::count(x.reals, kInfinity, &Ball::value) == 0) return;
    const Rows rows = rows_along_axis(call, x.shape);
    Row values;
    for (int64_t row = 0; row < rows.count(); ++row) {
      rows.read(x.reals, row, values);
      const auto infinities = std::ranges::count(values, kInfinity, &Ball::value);
      if (infinities == 0 || std::ranges::any_of(values, is_exact_nan)) continue;
      for (int64_t i = 0; i < rows.length(); ++i) {
        const bool is_infinite = values[i].value == kInfinity;
        if (!is_infinite || infinities == 1)
          answer.results[0].also_accept(rows.position(row, i), Ball(is_infinite ? at : beside));
      }
    }
  };
  return op;
}

Op softmax() {
  const Op op = row_wise(
      "softmax", {.value = each_element<&Exponentials::softmax>, .gradient = through_softmax});
  return ranged(with_limits_at_infinity(op, 1, 0), [](const Call&, Ranges& ranges) {
    std::ranges::fill(ranges, Range{0, 1 + loss_of_last_steps()});
  });
}

Op log_softmax() {
  const Op op = row_wise("log_softmax", {.value = each_element<&Exponentials::log_softmax>,
                                         .gradient = through_log_softmax});
  return ranged(with_limits_at_infinity(op, 0, -kInfinity), [](const Call&, Ranges& ranges) {
    std::ranges::fill(ranges, Range{.high = loss_of_last_steps()});
  });
}

const Definitions definitions{softmax(), log_softmax()};

}  // namespace
}  // namespace opconform::softmax_ops
