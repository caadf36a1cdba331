#include "reference/families/narrow_probabilities.hpp"

#include "reference/families/matrix_unit.hpp"

namespace opconform {

Row as_weights(Row weights, int64_t keys, bool are_many_and_random) {
  const NarrowStorage storage;
  for (auto first = weights.begin(); storage.relative > 0 && first != weights.end();
       first += keys) {
    const std::span row(first, first + keys);
    const double largest = std::min(std::ranges::max(row, {}, &Ball::reach).reach(), 1.0);
    double of_total = 0;
    for (const Ball p : row) of_total += p.is_finite() ? storage.loss(p, largest) : 0;
    of_total = std::clamp(of_total - (are_many_and_random ? storage.relative : 0), 0.0, 0.5);
    for (Ball& p : row) {
      if (p.is_finite()) p.radius += (storage.loss(p) + of_total * p.reach()) / (1 - of_total);
    }
  }
  return as_factor(std::move(weights));
}

Row as_score_gradients(Row gradients, Ball scale) {
  const NarrowStorage storage;
  if (storage.relative == 0) return gradients;
  const double size = std::abs(scale.value);
  const double largest = format_of(current_arithmetic.precision.storage).largest;
  for (Ball& x : gradients) {
    if (!x.is_finite()) continue;
    x.radius += storage.loss(x, size > 0 && size < 1 ? 1 / size : 1);
    if (x.reach() * std::max(size, 1.0) > largest) x = unconstrained(x.value);
  }
  return gradients;
}

}  // namespace opconform
