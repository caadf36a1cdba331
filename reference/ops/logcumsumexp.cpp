// The running logsumexp of a row.

#include "reference/families/ranged.hpp"
#include "reference/families/row_wise.hpp"
#include "reference/numbers/functions.hpp"

namespace opconform::logcumsumexp_ops {
namespace {

/// The true logsumexp of the numbers that it has been given.
class LogTotal {
 public:
  /// Returns the share that `x` has of the new total.
  double add(double x) {
    double weight = 1;
    if (x > largest_ || std::isnan(x)) {
      total_ *= std::exp(largest_ - x);
      largest_ = x;
    } else if (x != largest_) {
      weight = std::exp(x - largest_);
    }
    total_ += weight;
    return weight / total_;
  }

  [[nodiscard]] double value() const { return largest_ + std::log(total_); }

 private:
  double largest_ = -kInfinity;
  double total_ = 0;
};

/// What a scan can lose, whether it chains logaddexp in any order or rescales a running sum.
///
/// Each term costs a rounding of the logarithm, an addition and a rescaling. A term too small to
/// change the total costs only its own size. The error of a logarithm is in proportion to the
/// smaller side of a merge, and no term is on that side more than log2(n) times.
class ScanLoss {
 public:
  void count(double share) {
    const bool is_negligible = share < rounding_ && !is_relaxed();
    negligible_ += is_negligible ? share : 0;
    terms_ += is_negligible ? 0 : 1;
  }

  [[nodiscard]] double at(double y) const {
    const double per_term = rounding_ * (std::abs(y) + 3) + of_exp_;
    // A relaxed logarithm may have an absolute error.
    const double logarithms = is_relaxed() ? terms_ : 1 + std::ilogb(std::max(terms_, 1.0));
    return terms_ * per_term + logarithms * (of_log_ + of_exp_) + 4 * negligible_;
  }

 private:
  double rounding_ = std::max(current_arithmetic.step.relative, current_arithmetic.sum.relative);
  double of_exp_ = real::exp(0).radius;
  double of_log_ = std::max(real::log(3).radius, real::log1p(2).radius);
  double terms_ = 0;
  double negligible_ = 0;
};

Row running_logsumexp(const Row& x) {
  const bool is_exact = std::ranges::all_of(x, &Ball::is_exact);
  LogTotal total;
  LogTotal highest;
  ScanLoss loss;
  bool is_free = false;
  Row y(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    const double share = total.add(x[i].value);
    if (x[i].value != -kInfinity) loss.count(share);
    if (!is_exact) highest.add(x[i].high());
    is_free |= x[i].is_unconstrained();
    y[i] = is_free ? unconstrained(total.value()) : total.value();
    if (!y[i].is_finite()) continue;
    // The function is convex, so the inputs' errors can raise it further than they can lower it.
    const double spread = is_exact ? 0 : std::max(highest.value() - y[i].value, 0.0);
    y[i].radius = spread + loss.at(y[i].reach() + spread);
  }
  return y;
}

/// For each i, the logarithm of the sum of |cotangent| / exp(y) from i on.
Row log_magnitudes(const Row& y, const Row& cotangent) {
  Row terms(y.size());
  for (size_t i = 0; i < y.size(); ++i)
    terms[i] = cotangent[i].is_exactly(0) ? -kInfinity : real::log(cotangent[i].reach()) - y[i];
  std::ranges::reverse(terms);
  Row sums = running_logsumexp(terms);
  std::ranges::reverse(sums);
  return sums;
}

// Element i gets the sum of cotangent[k] * exp(x[i] - y[k]) for k from i on. Frameworks find it by
// a reversed scan of logarithms, one for each sign, which loses more than a plain sum does. So the
// bound is what that scan can add to the sum of the terms' magnitudes.
Row logcumsumexp_gradient(const Row& x, const Row& y, const Row& cotangent, const Attributes&) {
  const Row logarithms = log_magnitudes(y, cotangent);
  const double floor = current_arithmetic.step.underflow + current_arithmetic.function_floor;
  Row gradient(x.size());
  double sum = 0;
  double magnitude = 0;
  double floors = 0;
  for (size_t i = x.size(); i-- > 0;) {
    const double decay = i + 1 < x.size() ? std::exp(y[i].value - y[i + 1].value) : 0;
    sum = sum * decay + cotangent[i].value;
    magnitude = magnitude * decay + std::abs(cotangent[i].value);
    floors += 1 + cotangent[i].reach();
    const double share = std::exp(x[i].value - y[i].value);
    const Ball most = rounded(real::exp(logarithms[i] + x[i]));
    gradient[i] =
        most.is_finite()
            ? Ball(share * sum, std::abs(most.high() - share * magnitude) + floors * floor)
            : unconstrained(share * sum);
  }
  return gradient;
}

/// No result is below the largest of its terms.
void above_running_maximum(const Call& call, Ranges& ranges) {
  const Tensor& x = call.input(0);
  const Rows rows = rows_along_axis(call, x.shape);
  const double loss = loss_of_last_steps();
  for (int64_t row = 0; row < rows.count(); ++row) {
    double largest = -kInfinity;
    for (int64_t i = 0; i < rows.length(); ++i) {
      const Ball term = x.reals[rows.position(row, i)];
      if (term.is_finite()) largest = std::max(largest, term.low());
      ranges[rows.position(row, i)] = Range{.low = largest - loss * (1 + std::abs(largest))};
    }
  }
}

const Definitions definitions{
    ranged(row_wise("logcumsumexp",
                    {.value = [](const Row& x, const Call&) { return running_logsumexp(x); },
                     .gradient = logcumsumexp_gradient}),
           above_running_maximum),
};

}  // namespace
}  // namespace opconform::logcumsumexp_ops
