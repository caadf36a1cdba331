#include "reference/families/predicate.hpp"

#include "reference/families/elementwise.hpp"

namespace opconform {
namespace {

/// The values that a device may hold for `x` and that can decide a question about it and `other`.
std::array<double, 5> readings(Ball x, Ball other) {
  if (x.is_unconstrained()) return {-kInfinity, kInfinity, kNaN, 0, other.value};
  // No conversion has to keep the sign of a NaN.
  if (std::isnan(x.value)) return {kNaN, -kNaN, kNaN, kNaN, kNaN};
  if (x.is_exact()) return {x.value, x.value, x.value, x.value, x.value};
  const auto nearest = [&](double point) { return std::fmin(std::fmax(point, x.low()), x.high()); };
  return {x.low(), x.high(), x.value, nearest(0), nearest(other.low())};
}

bool is_in_doubt(bool answer, const Question& question, Ball x, Ball y) {
  if (x.is_exact() && y.is_exact() && !std::isnan(x.value)) return false;
  for (const double first : readings(x, y)) {
    for (const double second : readings(y, x)) {
      if (question.of_reals(first, second) != answer) return true;
    }
  }
  return false;
}

}  // namespace

Op predicate(std::string name, size_t inputs, Question question) {
  Op op = elementwise(std::move(name));
  op.takes_uint64 = true;
  const size_t last = inputs - 1;
  op.infer = [infer = op.infer, last](const Call& call) {
    require_same_dtype(call.input(0), call.input(last));
    return OutputTypes{{DType::boolean, infer(call)[0].shape}};
  };
  op.forward = [question, last](const Call& call, Answer& answer) {
    const Tensor& xs = call.input(0);
    const Tensor& ys = call.input(last);
    const IndexMap from_x = operand_positions(call, 0);
    const IndexMap from_y = operand_positions(call, last);
    Result& result = answer.results[0];
    for (int64_t i = 0; i < std::ssize(from_x); ++i) {
      if (!is_float(xs.dtype)) {
        result.integers[i] =
            question.of_integers(integer_value(xs.integers[from_x[i]].value, xs.dtype),
                                 integer_value(ys.integers[from_y[i]].value, ys.dtype));
        continue;
      }
      const Ball x = xs.reals[from_x[i]];
      const Ball y = ys.reals[from_y[i]];
      const bool holds = question.of_reals(x.value, y.value);
      result.integers[i] = holds;
      if (is_in_doubt(holds, question, x, y)) result.also_accept(i, Integer(!holds));
    }
  };
  return op;
}

}  // namespace opconform
