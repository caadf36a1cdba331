// Reductions whose formulas have several steps.

#include "reference/families/exponentials.hpp"
#include "reference/families/ranged.hpp"
#include "reference/families/reduction.hpp"
#include "reference/families/ties.hpp"
#include "reference/numbers/functions.hpp"
#include "reference/numbers/running_mean.hpp"

namespace opconform::statistics_ops {
namespace {

template <class Function>
Row mapped(Row x, Function function) {
  for (Ball& element : x) element = function(element);
  return x;
}

Ball sum_of_squares(const Row& x) {
  Sum<> sum;
  for (const Ball element : x) sum.add_product(element, element);
  return sum.total();
}

/// The square root of what cannot be negative, although its ball may reach below zero.
Ball root(Ball x) {
  if (!x.is_finite() || x.low() >= 0) return real::sqrt(x);
  const double value = std::sqrt(x.value);
  return {value, std::max(value, real::sqrt(x.high()).high() - value)};
}

Ball logsumexp(const Row& x) {
  const Ball largest = x.empty() ? -kInfinity : largest_of(x);
  return largest.is_finite() ? Exponentials(x).logsumexp() : largest;
}

// From the stored output, or as a softmax of the input.
Row logsumexp_gradient(const Row& x, Ball y, Ball cotangent) {
  const Exponentials row(x);
  Row gradient(x.size());
  for (size_t i = 0; i < x.size(); ++i)
    gradient[i] = cotangent * as_probability(hull(row.softmax(i), real::exp(x[i] - y)));
  return gradient;
}

// The mean's radius enters each deviation in full. Two passes would cancel it; Welford's do not.
Row deviations(const Row& x) {
  const Ball mean = running_mean(x);
  return mapped(x, [&](Ball element) { return element - mean; });
}

/// NaN if the correction leaves no degrees of freedom.
Ball degrees_of_freedom(const Row& x, double correction) {
  const auto count = static_cast<double>(x.size());
  return count > correction && count > 0 ? constant(count) - constant(correction) : kNaN;
}

Ball variance_of(const Row& x, double correction) {
  return sum_of_squares(deviations(x)) / degrees_of_freedom(x, correction);
}

/// The gradient of half the variance, times `weight`.
Row half_variance_gradient(const Row& x, double correction, Ball weight) {
  const Ball scale = weight / degrees_of_freedom(x, correction);
  return mapped(deviations(x), [&](Ball deviation) { return scale * deviation; });
}

ReductionFormula variance(const Attributes& attributes) {
  const double correction = attributes.real("correction");
  return {.forward = each_row([=](const Row& x) { return variance_of(x, correction); }),
          .gradient = [=](const Row& x, Ball, Ball g) {
            return half_variance_gradient(x, correction, 2 * g);
          }};
}

ReductionFormula standard_deviation(const Attributes& attributes) {
  const double correction = attributes.real("correction");
  return {.forward = each_row([=](const Row& x) { return root(variance_of(x, correction)); }),
          .gradient = [=](const Row& x, Ball y, Ball g) {
            return half_variance_gradient(x, correction, g / y);
          }};
}

Row magnitudes(const Row& x) {
  return mapped(x, [](Ball element) { return abs(element); });
}

/// The gradient of |x|.
Ball with_sign_of(Ball x, Ball cotangent) {
  if (x.reaches_zero()) return between(-cotangent, cotangent);
  return x.value < 0 ? -cotangent : cotangent;
}

Row taxicab_gradient(const Row& x, Ball, Ball cotangent) {
  return mapped(x, [&](Ball element) { return with_sign_of(element, cotangent); });
}

// Directly, or scaled by the largest magnitude as BLAS does.
Ball euclidean_norm(const Row& x) {
  const Ball direct = root(sum_of_squares(x));
  if (!direct.is_finite() || direct.value == 0) return direct;
  const Ball scale = largest_of(magnitudes(x)).value;
  return hull(
      direct,
      scale * root(sum_of_squares(mapped(x, [&](Ball element) { return element / scale; }))));
}

Row euclidean_gradient(const Row& x, Ball y, Ball cotangent) {
  if (y.value == 0) return Row(x.size(), between(-cotangent, cotangent));
  return mapped(
      x, [&](Ball element) { return hull(cotangent * (element / y), element * (cotangent / y)); });
}

void share_among_largest_magnitudes(const Row& x, const std::vector<Place>& places, Ball cotangent,
                                    Answer& gradients) {
  const IndexMap winners = possible_maxima(magnitudes(x));
  SharedGradient shared;
  bool has_signs = true;
  for (const int64_t i : winners) {
    gradients.results[0].reals[places[i].position] =
        with_sign_of(x[i], share_of(cotangent, winners.size()));
    shared.add_member(places[i], x[i].value < 0);
    has_signs &= !x[i].reaches_zero();
  }
  shared.add_cotangent(cotangent);
  if (winners.size() > 1 && has_signs) shared.require_total(gradients);
}

ReductionFormula vector_norm(const Attributes& attributes) {
  const double ord = attributes.real("ord");
  if (ord == 1) {
    return {.forward = each_row([](const Row& x) { return sum_of(magnitudes(x)).total(); }),
            .gradient = taxicab_gradient};
  }
  if (ord == 2) return {.forward = each_row(euclidean_norm), .gradient = euclidean_gradient};
  require(ord == kInfinity, "ord must be 1, 2 or infinity");
  return {.forward = each_row([](const Row& x) { return largest_of(magnitudes(x)); }),
          .share = share_among_largest_magnitudes,
          .needs_elements = true};
}

const Definitions definitions{
    ranged(
        reduction("logsumexp", {.forward = each_row(logsumexp), .gradient = logsumexp_gradient})),
    ranged(reduction_with_attributes("var", variance), never_negative),
    ranged(reduction_with_attributes("std", standard_deviation), never_negative),
    ranged(reduction_with_attributes("vector_norm", vector_norm), never_negative),
};

}  // namespace
}  // namespace opconform::statistics_ops
