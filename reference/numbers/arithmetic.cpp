#include "reference/numbers/arithmetic.hpp"

#include <stdexcept>
#include <string>

#include "reference/numbers/declared_accuracy.hpp"

namespace opconform {
namespace {

std::vector<std::string_view>& enrolled() {
  static std::vector<std::string_view> names;
  return names;
}

StepLoss loss_of(const Precision& precision, Relaxation narrowing) {
  const Relaxations& relaxations = precision.relaxations;
  const bool narrow = relaxations.has(narrowing) && is_float(precision.storage);
  const FloatFormat& format =
      format_of(narrow ? precision.storage : compute_type(precision.storage));
  // In float64 the reference rounds as much as the device does.
  const bool whole_ulp = format.bits == 64 || relaxations.has(Relaxation::stochastic_rounding);
  return {.format = &format,
          .relative = whole_ulp ? format.epsilon : format.epsilon / 2,
          .underflow = relaxations.has(Relaxation::flush_subnormals) ? format.smallest_normal
                                                                     : format.smallest(),
          .overflow_at = precision.whole_range && !narrow ? kInfinity : format.largest};
}

}  // namespace

const size_t kDivision = UlpFigures::enrol("div");

size_t UlpFigures::enrol(std::string_view function) {
  enrolled().push_back(function);
  return enrolled().size() - 1;
}

const std::vector<std::string_view>& UlpFigures::functions() { return enrolled(); }

bool UlpFigures::set(std::string_view function, double ulps) {
  const auto found = std::ranges::find(enrolled(), function);
  if (found == enrolled().end()) return false;
  ulps_.resize(enrolled().size(), kNoFigure);
  ulps_[found - enrolled().begin()] = ulps;
  return true;
}

void UlpFigures::throw_missing(size_t slot) {
  throw std::runtime_error("no spec gives a ULP figure for " + std::string(enrolled()[slot]));
}

ArithmeticScope::ArithmeticScope(const Precision& precision, bool single_step) {
  const double unit_roundoff = format_of(compute_type(precision.storage)).epsilon / 2;
  current_arithmetic = {.precision = precision,
                        .step = loss_of(precision, Relaxation::narrow_intermediates),
                        .sum = loss_of(precision, Relaxation::narrow_accumulate),
                        .function_floor = precision.relaxations.has(Relaxation::approximate_math)
                                              ? 8 * unit_roundoff
                                              : 0,
                        .reference_ulps = precision.storage == DType::float64 ? 2.0 : 0.0};
  if (precision.figures != nullptr && precision.figures->has(kDivision)) {
    current_arithmetic.division_ulps =
        ulp_figure(precision, kDivision) + current_arithmetic.reference_ulps / 4;
  }
  if (single_step) {
    current_arithmetic.step = {.format = current_arithmetic.step.format, .overflow_at = kInfinity};
  }
}

}  // namespace opconform
