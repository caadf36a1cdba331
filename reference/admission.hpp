#pragma once

#include "reference/answer.hpp"

namespace opconform {

/// Decides whether a stored value is one of those that an element of a result may have.
class Admission {
 public:
  /// Borrows `result`. With `signed_zeros`, the sign of a zero counts.
  Admission(const Result& result, bool signed_zeros, Relaxations relaxations);

  [[nodiscard]] bool admits(int64_t position, Ball stored) const;
  [[nodiscard]] bool admits(int64_t position, Integer stored) const;

 private:
  [[nodiscard]] bool within(Ball want, double got) const;

  const Result& result_;
  const FloatFormat* format_;
  bool signed_zeros_;
  bool flushes_;
  bool rounds_either_way_;
};

}  // namespace opconform
