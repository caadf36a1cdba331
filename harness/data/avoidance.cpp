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

void avoid_unrepresentable_casts(DType to, Tensor& x) {
  if (is_float(to) || to == DType::boolean) return;
  for (Ball& element : x.reals) {
    const Literal whole = std::trunc(element.value);
    if (whole >= lowest_integer(to) && whole <= highest_integer(to)) continue;
    element = std::isfinite(element.value)
                  ? as_stored(std::fmod(std::abs(element.value), 97), x.dtype)
                  : 1;
  }
}

void avoid_shifts_outside_width(Tensor& amounts) {
  for (Integer& element : amounts.integers) element.value &= 8 * bytes_of(amounts.dtype) - 1;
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
  }
}

}  // namespace opconform
