#pragma once

#include "harness/judge/discrepancy.hpp"
#include "reports/footprint.hpp"
#include "text/json_node.hpp"

namespace opconform {

/// What the error of one element is measured against.
struct ErrorUnits {
  /// The radius of its strict bound, and the spacing of its dtype at the right value.
  double radius = 0;
  double ulp = 1;
  /// The magnitude of the right value, and that of the largest right value in its result.
  double magnitude = 0;
  double scale = 0;

  /// The error that counts as 1, by each of kErrorMeasures.
  [[nodiscard]] std::array<double, kErrorMeasures.size()> by_measure() const {
    return {radius + ulp / 2, magnitude, 1, scale};
  }
};

/// Measures the errors of the elements of one DecodedCall, which it borrows.
class ErrorMeter {
 public:
  explicit ErrorMeter(const DecodedCall& decoded) : decoded_(decoded) {}

  /// Only an element of the kind `value` has an error to measure.
  static bool can_measure(const Discrepancy& discrepancy) {
    return discrepancy.kind == Kind::value && discrepancy.place;
  }

  [[nodiscard]] double error_at(Place place) const;
  [[nodiscard]] ErrorUnits units_at(Place place) const;
  [[nodiscard]] ErrorSize size_at(Place place) const;
  /// Where the largest finite right value of this result is.
  [[nodiscard]] Place largest_in(size_t result) const;

 private:
  const DecodedCall& decoded_;
  mutable std::map<size_t, int64_t> largest_;
};

/// The largest error that a known failure covers.
class ErrorCeiling {
 public:
  /// The default ceiling, for an entry that states none.
  ErrorCeiling() = default;
  /// From an entry's "max_error". Throws InputError.
  explicit ErrorCeiling(const JsonNode& node);

  [[nodiscard]] bool is_stated() const { return accepts_anything_ || !figures_.is_zero(); }
  [[nodiscard]] bool accepts_anything() const { return accepts_anything_; }
  [[nodiscard]] double largest_error(const ErrorUnits& units) const;

 private:
  bool accepts_anything_ = false;
  ErrorSize figures_;
};

}  // namespace opconform
