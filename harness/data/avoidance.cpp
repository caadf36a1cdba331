#include "harness/data/avoidance.hpp"

#include <algorithm>

#include "reference/families/ties.hpp"

namespace opconform {
namespace {

void keep_in_domain(const InputSpec& declared, Tensor& x) {
  const auto inside = [&](double value) {
    return std::isfinite(value) && value >= declared.lowest && value <= declared.highest;
  };
  const double ordinary = declared.lowest < 1 && declared.highest > 1 ? 1
                          : std::isinf(declared.highest)              ? declared.lowest + 1
                          : std::isinf(declared.lowest)
                              ? declared.highest - 1
                              : declared.lowest / 2 + declared.highest / 2;
  for (Ball& element : x.reals) {
    if (!inside(element.value))
      element = inside(-element.value) ? -element.value : as_stored(ordinary, x.dtype);
  }
  for (Integer& element : x.integers) {
    if (!inside(static_cast<double>(element.value))) element = static_cast<int64_t>(ordinary);
  }
}

void avoid_nan(Tensor& x) {
  for (Ball& element : x.reals) {
    if (std::isnan(element.value)) element = 2;
  }
}

void avoid_integer_division_faults(const Tensor& dividend, Tensor& divisor) {
  if (is_float(divisor.dtype)) return;
  const bool has_lowest =
      std::ranges::count(dividend.integers, lowest_integer(dividend.dtype), &Integer::value) != 0;
  for (Integer& element : divisor.integers) {
    if (element.value == 0) element = 5;
    if (element.value == -1 && has_lowest) element = -3;
  }
}

void avoid_undefined_floats(const FloatFormat& to, Tensor& x) {
  if (!to.has_nan()) avoid_nan(x);
  if (to.nan != NanCode::highest_exponent) return;
  for (Ball& element : x.reals) {
    const double magnitude = std::abs(element.value);
    element = magnitude < 2 * to.smallest_normal && magnitude != to.smallest_normal ? 1 : magnitude;
  }
  for (Integer& element : x.integers) {
    if (integer_value(element.value, x.dtype) <= 0) element = std::max<int64_t>(~element.value, 1);
  }
}

void avoid_unrepresentable_casts(DType to, Tensor& x) {
  if (is_float(to)) return avoid_undefined_floats(format_of(to), x);
  if (to == DType::boolean) return;
  const auto modulus = static_cast<double>(std::min<int64_t>(highest_integer(to), 96) + 1);
  for (Ball& element : x.reals) {
    const Literal whole = std::trunc(element.value);
    if (whole >= lowest_integer(to) && whole <= highest_value(to)) continue;
    const double inside = as_stored(std::fmod(std::abs(element.value), modulus), x.dtype);
    element = std::trunc(inside) <= highest_value(to) ? inside : 1;
  }
}

void avoid_shifts_outside_width(Tensor& amounts) {
  for (Integer& element : amounts.integers) element.value &= bits_of(amounts.dtype) - 1;
}

void avoid_negative_integers(Tensor& x) {
  for (Integer& element : x.integers) element.value = std::max(element.value, ~element.value);
}

void sort_rows(Tensor& x) {
  const int64_t length = x.shape.empty() ? 1 : x.shape.back();
  with_number_type(x.dtype, [&]<class Number>(Number) {
    std::vector<Number>& elements = x.elements<Number>();
    for (auto row = elements.begin(); row != elements.end(); row += length)
      std::stable_sort(row, row + length, [](Number a, Number b) { return precedes(a, b); });
  });
}

/// Calls `body` with each row of a float tensor.
template <class Body>
void for_each_row(Tensor& x, Body body) {
  const size_t length = x.shape.empty() ? 1 : x.shape.back();
  for (size_t first = 0; first < x.reals.size(); first += length)
    body(std::span(x.reals).subspan(first, length));
}

/// Subnormal weights do not count, since a device may read them as zeros.
void avoid_too_few_weights(const Attributes& attributes, Tensor& weights) {
  const int64_t needed = attributes.flag("replacement") ? 1 : attributes.integer("samples");
  const auto counts = [&](Ball w) { return w.value >= format_of(weights.dtype).smallest_normal; };
  for_each_row(weights, [&](std::span<Ball> row) {
    int64_t missing = needed - std::ranges::count_if(row, counts);
    for (auto w = row.rbegin(); w != row.rend() && missing > 0; ++w) {
      if (counts(*w)) continue;
      *w = 1;
      --missing;
    }
  });
}

void avoid_rows_without_softmax(Tensor& logits) {
  for_each_row(logits, [](std::span<Ball> row) {
    for (Ball& x : row) x = x.value < kInfinity ? x : -kInfinity;
    if (std::ranges::none_of(row, &Ball::is_finite)) row.back() = 1;
  });
}

}  // namespace

void avoid_undefined(const InputSpec& declared, const Call& call, Tensor& input) {
  for (const Avoid rule : declared.avoid) {
    if (rule == Avoid::values_outside_domain) keep_in_domain(declared, input);
    if (rule == Avoid::nan) avoid_nan(input);
    if (rule == Avoid::integer_division_faults) avoid_integer_division_faults(call.input(0), input);
    if (rule == Avoid::unrepresentable_casts)
      avoid_unrepresentable_casts(call.attributes.dtype("to"), input);
    if (rule == Avoid::shifts_outside_width) avoid_shifts_outside_width(input);
    if (rule == Avoid::negative_integer_exponents) avoid_negative_integers(input);
    if (rule == Avoid::disorder) sort_rows(input);
    if (rule == Avoid::too_few_weights) avoid_too_few_weights(call.attributes, input);
    if (rule == Avoid::rows_without_softmax) avoid_rows_without_softmax(input);
  }
}

}  // namespace opconform
