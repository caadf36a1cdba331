#include "reference/admission.hpp"

namespace opconform {

Admission::Admission(const Result& result, bool signed_zeros, Relaxations relaxations)
    : result_(result),
      format_(is_float(result.dtype) ? &format_of(result.dtype) : nullptr),
      signed_zeros_(signed_zeros && !relaxations.has(Relaxation::unsigned_zero)),
      flushes_(relaxations.has(Relaxation::flush_subnormals)),
      rounds_either_way_(relaxations.has(Relaxation::stochastic_rounding)) {}

bool Admission::within(Ball want, double got) const {
  if (want.is_unconstrained()) return true;
  if (std::isnan(want.value)) return std::isnan(got);
  const bool sign_is_fixed = signed_zeros_ && got == 0 && (want.value == 0 || want.is_exact());
  if (sign_is_fixed && std::signbit(got) != std::signbit(want.value) &&
      (want.value == 0 || !flushes_))
    return false;
  if (got >= want.low() && got <= want.high()) return true;

  const double low =
      format_->round(want.low(), rounds_either_way_ ? Rounding::down : Rounding::nearest_even);
  const double high =
      format_->round(want.high(), rounds_either_way_ ? Rounding::up : Rounding::nearest_even);
  if (std::isnan(got)) return !format_->has_infinity && (std::isinf(low) || std::isinf(high));
  if (got >= low && got <= high) return true;
  // Zero and the subnormals are all the same number to a device that flushes.
  const double tiny = format_->smallest_normal;
  return flushes_ && (got == 0 ? std::abs(want.value) - want.radius < tiny
                               : std::abs(got) < tiny && want.is_exactly(0));
}

bool Admission::admits_in_general(int64_t position, Ball stored) const {
  if (result_.judged_by_rule || within(result_.reals[position], stored.value)) return true;
  const auto [first, last] = result_.other_reals.equal_range(position);
  return std::any_of(first, last,
                     [&](const auto& other) { return within(other.second, stored.value); });
}

bool Admission::admits_in_general(int64_t position, Integer stored) const {
  if (result_.judged_by_rule || result_.integers[position].value == stored.value) return true;
  if (result_.free_integers.contains(position)) return true;
  const auto [first, last] = result_.other_integers.equal_range(position);
  return std::any_of(first, last,
                     [&](const auto& other) { return other.second.value == stored.value; });
}

}  // namespace opconform
