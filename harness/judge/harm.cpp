#include "harness/judge/harm.hpp"

#include <algorithm>

#include "harness/judge/accuracy.hpp"

namespace opconform {
namespace {

constexpr double kGrossError = 0.1;
constexpr double kBoundsInLastDigits = 16;
constexpr double kLargestOrdinary = 0x1p10;
constexpr double kSmallestOrdinary = 0x1p-24;
constexpr int64_t kLargestOrdinaryInteger = 1 << 24;

bool is_ordinary(const Tensor& tensor) {
  const auto is_moderate = [](Ball x) {
    const double size = std::abs(x.value);
    return size == 0 || (size >= kSmallestOrdinary && size <= kLargestOrdinary);
  };
  const auto is_small = [](Integer x) {
    return x.value >= -kLargestOrdinaryInteger && x.value <= kLargestOrdinaryInteger;
  };
  return std::ranges::all_of(tensor.reals, is_moderate) &&
         std::ranges::all_of(tensor.integers, is_small);
}

bool has_ordinary_inputs(const Call& call) {
  return std::ranges::all_of(call.inputs,
                             [](const auto& input) { return !input || is_ordinary(*input); });
}

struct ElementError {
  Harm harm = Harm::wrong;
  double share = 0;
};

ElementError error_of(const Discrepancy& wrong, const DecodedCall& decoded,
                      const ErrorMeter& meter) {
  const Tensor& actual = decoded.actual[wrong.place->result];
  const double got = actual.number(wrong.place->position);
  if (!ErrorMeter::can_measure(wrong)) {
    const bool is_sign_of_zero =
        wrong.kind == Kind::special_value && got == 0 && meter.error_at(*wrong.place) < kGrossError;
    return {is_sign_of_zero ? Harm::last_digits : Harm::wrong};
  }
  const double error = meter.error_at(*wrong.place);
  if (error == 0 || error == kInfinity) return {};
  const ErrorUnits units = meter.units_at(*wrong.place);
  // Near a zero of the result, any error is large beside the element itself.
  const double least =
      decoded.subject.spec->op->elementwise ? std::min(units.scale, 1.0) / 100 : units.scale;
  const double share = error / std::max({units.magnitude, std::abs(got), least});
  if (share >= kGrossError || !is_float(actual.dtype)) return {Harm::wrong, share};
  const bool is_slight = error <= kBoundsInLastDigits * (units.radius + units.ulp / 2);
  return {is_slight ? Harm::last_digits : Harm::inaccurate, share};
}

Harm harm_of(Kind kind) {
  switch (kind) {
    case Kind::crash:
    case Kind::timeout:
    case Kind::out_of_bounds:
    case Kind::input_modified:
    case Kind::device_error:
      return Harm::crash;
    case Kind::nondeterministic:
      return Harm::last_digits;
    default:
      return Harm::wrong;
  }
}

}  // namespace

bool has_empty_input(const Case& test) {
  return std::ranges::any_of(test.calls, [](const CallCase& call) {
    return std::ranges::any_of(
        call.inputs, [](const auto& input) { return input && element_count(input->shape) == 0; });
  });
}

WorstCase worst_of(const DiscrepancyGroup& group, const Case& test, const DecodedCall& decoded,
                   const ErrorMeter& meter) {
  const Discrepancy* worst = group.front();
  ElementError largest{Harm::unranked};
  for (const Discrepancy* wrong : group) {
    const bool is_element = wrong->place && wrong->kind != Kind::nondeterministic;
    const ElementError error =
        is_element ? error_of(*wrong, decoded, meter) : ElementError{harm_of(wrong->kind)};
    if (std::pair(error.harm, -error.share) >= std::pair(largest.harm, -largest.share)) continue;
    largest = error;
    worst = wrong;
  }
  if (test.invalid) {
    largest.harm = Harm::accepts_invalid;
  } else if (has_empty_input(test)) {
    largest.harm = Harm::empty_tensors;
  } else if (largest.harm == Harm::wrong && worst->place &&
             !has_ordinary_inputs(decoded.prepared.call)) {
    largest.harm = Harm::wrong_at_extremes;
  }
  return {largest.harm, test.id, describe(*worst, decoded), three_digits(largest.share)};
}

}  // namespace opconform
