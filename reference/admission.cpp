#include "reference/admission.hpp"

#include <cstring>

#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

/// Masks join conditions where && and || would branch.
uint64_t mask(bool holds) { return holds ? UINT64_MAX : 0; }

/// Whether no value is zero, or needs the ends of its ball to be rounded. It soon gives up if so.
bool are_inside(std::span<const Ball> wanted, std::span<const Ball> stored) {
  return vectorised([=] {
    uint64_t inside = UINT64_MAX;
    for (size_t first = 0, end = 0; end < stored.size() && inside != 0; first = end) {
      end = std::min(stored.size(), 4 * first + 16);
      for (size_t i = first; i < end; ++i) {
        const double got = stored[i].value;
        inside &= mask(got >= wanted[i].low()) & mask(got <= wanted[i].high()) & mask(got != 0);
      }
    }
    return inside != 0;
  });
}

}  // namespace

Admission::Admission(const Result& result, bool signed_zeros, Relaxations relaxations)
    : result_(result),
      format_(is_float(result.dtype) ? &format_of(result.dtype) : nullptr),
      signed_zeros_(signed_zeros && !relaxations.has(Relaxation::unsigned_zero) &&
                    (format_ == nullptr || format_->has_negative_zero())),
      flushes_(relaxations.has(Relaxation::flush_subnormals)),
      rounds_either_way_(relaxations.has(Relaxation::stochastic_rounding)) {}

bool Admission::within(Ball want, double got) const {
  if (want.is_unconstrained()) return true;
  if (std::isnan(want.value)) return std::isnan(got) || !format_->has_nan();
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
  // A format without NaN saturates.
  if (!format_->has_nan() && std::abs(got) == format_->largest &&
      (got < 0 ? low : high) == got * kInfinity)
    return true;
  // Zero and the subnormals are all the same number to a device that flushes.
  const double tiny = format_->smallest_normal;
  return flushes_ && (got == 0 ? std::abs(want.value) - want.radius < tiny
                               : std::abs(got) < tiny && want.is_exactly(0));
}

bool Admission::plainly_admits(int64_t first, std::span<const Ball> stored) const {
  if (are_inside(std::span(result_.reals).subspan(first, stored.size()), stored)) return true;
  const uint64_t fixed_sign = signed_zeros_ ? uint64_t{1} << 63 : 0;
  return vectorised([=, wanted = result_.reals.data() + first, format = *format_] {
    uint64_t doubts = 0;
    for (size_t i = 0; i < stored.size(); ++i) {
      const Ball want = wanted[i];
      const double got = stored[i].value;
      const double nearest = format.round(std::min(std::max(got, want.low()), want.high()));
      const uint64_t signs = std::bit_cast<uint64_t>(got) ^ std::bit_cast<uint64_t>(want.value);
      const uint64_t is_right = (mask(nearest == got) & ~mask(std::isnan(want.value))) |
                                (mask(std::isnan(got)) & mask(std::isnan(want.value)));
      doubts |=
          (~is_right | (mask(got == 0) & signs & fixed_sign)) & ~mask(want.is_unconstrained());
    }
    return doubts == 0;
  });
}

bool Admission::plainly_admits(int64_t first, std::span<const Integer> stored) const {
  return stored.empty() ||
         std::memcmp(&result_.integers[first], stored.data(), stored.size_bytes()) == 0;
}

bool Admission::admits_in_general(int64_t position, Ball stored) const {
  if (result_.judged_by_check || within(result_.reals[position], stored.value)) return true;
  const auto [first, last] = result_.other_reals.equal_range(position);
  return std::any_of(first, last,
                     [&](const auto& other) { return within(other.second, stored.value); });
}

bool Admission::admits_in_general(int64_t position, Integer stored) const {
  if (result_.judged_by_check || result_.integers[position].value == stored.value) return true;
  if (result_.free_integers.contains(position)) return true;
  const auto [first, last] = result_.other_integers.equal_range(position);
  return std::any_of(first, last,
                     [&](const auto& other) { return other.second.value == stored.value; });
}

}  // namespace opconform
