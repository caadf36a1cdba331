// What attention may lose if it rounds its weights to the storage type.
#pragma once

#include "reference/families/rows.hpp"

namespace opconform {

/// What storing a weight, or its derivative, may lose under narrow_probabilities.
struct NarrowStorage {
  double relative = 0;
  double underflow = 0;

  NarrowStorage() {
    const Precision& precision = current_arithmetic.precision;
    if (!precision.relaxations.has(Relaxation::narrow_probabilities)) return;
    const FloatFormat& format = format_of(precision.storage);
    const double ulps = precision.relaxations.has(Relaxation::stochastic_rounding) ? 1 : 0.5;
    relative = ulps * format.epsilon;
    underflow = precision.relaxations.has(Relaxation::flush_subnormals) ? format.smallest_normal
                                                                        : ulps * format.smallest();
  }

  /// The most that is lost of `x`, if it is stored divided by `scale`.
  [[nodiscard]] double loss(Ball x, double scale = 1) const {
    // Rounding up makes no number smaller than the least one.
    const bool rounds_up =
        current_arithmetic.precision.relaxations.has(Relaxation::stochastic_rounding);
    const double tiny = underflow * scale;
    return relative * x.reach() + (rounds_up && x.reach() > 0 ? tiny : std::min(tiny, x.reach()));
  }
};

/// Weights in rows of `keys`, as they enter a product. A kernel may round them before or after it
/// normalises them, and may normalise by the total of the rounded ones. If there are many and they
/// are random, what that total has in common with each weight cancels, and the rest evens out.
Row as_weights(Row weights, int64_t keys, bool are_many_and_random = false);

/// The gradients of the scores as they enter a product. A kernel may scale them first.
Row as_score_gradients(Row gradients, Ball scale);

}  // namespace opconform
