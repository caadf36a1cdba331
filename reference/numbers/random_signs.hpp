// Where each term of a sum has a random sign of its own, a partial sum stays near the root of the
// sum of squares, in any order that does not look at the signs. docs/judging.md has the argument.
#pragma once

#include <cstdint>

#include "reference/numbers/float_format.hpp"

namespace opconform {

/// How far the partial sums of a sum can stray, as a multiple of the root of its sum of squares.
struct Deviations {
  double count;
  /// The share of that which a partial sum reaches on average.
  double on_average = 1;
};

/// Nothing is known of the signs.
inline constexpr Deviations kAnySigns{kInfinity};
/// The chance of more is 2 exp(-9.5^2 / 2), or 5e-20. The extra 0.1 is for one term, such as a
/// bias, whose sign is not random.
inline constexpr Deviations kRandomSigns{9.6};
/// The root mean square over many sums.
inline constexpr Deviations kTypicalOfRandomSigns{1};
/// The same, if any order of the terms is as likely: a share s of them has s of the squares, and
/// the mean of the root of s is 2/3.
inline constexpr Deviations kTypicalOfShuffledTerms{1, 0.67};

/// Fewer terms gain nothing, since their magnitudes add up to less than kRandomSigns allows.
inline constexpr int64_t kFewestRandomTerms = 93;

inline Deviations deviations_if(bool has_random_signs) {
  return has_random_signs ? kRandomSigns : kAnySigns;
}

}  // namespace opconform
