#pragma once

#include "reference/answer.hpp"

namespace opconform {

/// Decides whether a stored value is one of those that an element of a result may have.
class Admission {
 public:
  /// Borrows `result`. With `signed_zeros`, the sign of a zero counts.
  Admission(const Result& result, bool signed_zeros, Relaxations relaxations);

  [[nodiscard]] bool admits(int64_t position, Ball stored) const {
    const Ball want = result_.reals[position];
    const double got = stored.value;
    const bool is_near =
        (got >= want.low() && got <= want.high()) || got == format_->round(want.value);
    const bool has_the_sign = std::signbit(got) == std::signbit(want.value);
    return (is_near && (has_the_sign || got != 0)) || admits_in_general(position, stored);
  }
  [[nodiscard]] bool admits(int64_t position, Integer stored) const {
    return result_.integers[position].value == stored.value || admits_in_general(position, stored);
  }
  /// A fast test of many elements, from `first` on. True means that all are right. After false, ask
  /// `admits` about each.
  [[nodiscard]] bool plainly_admits(int64_t first, std::span<const Ball> stored) const;
  [[nodiscard]] bool plainly_admits(int64_t first, std::span<const Integer> stored) const;
  /// The full test. The functions above are shortcuts for the usual right answers.
  [[nodiscard]] bool admits_in_general(int64_t position, Ball stored) const;
  [[nodiscard]] bool admits_in_general(int64_t position, Integer stored) const;

 private:
  [[nodiscard]] bool within(Ball want, double got) const;

  const Result& result_;
  const FloatFormat* format_;
  bool signed_zeros_;
  bool flushes_;
  bool rounds_either_way_;
};

}  // namespace opconform
