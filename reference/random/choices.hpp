// Drawing indices by weight, which multinomial and the sampler share.
#pragma once

#include "reference/random/law.hpp"

namespace opconform::draws {

/// The indices that the draws from one row may be, the heaviest first.
struct Candidates {
  std::vector<int64_t> indices;
  /// Each is above 0.
  std::vector<double> weights;
  /// A filter may fall either way at its edge. Every sound device keeps the first `sure`
  /// candidates, and at least the weight of the first `fewest`. The reference keeps `kept`.
  size_t sure = 0;
  size_t fewest = 0;
  size_t kept = 0;
  /// How far a device's weights may be off, as a share of their total.
  double error = 0;
};

/// Fills the first result with `samples` draws from each row, and has it judged. Rows are `length`
/// long. Without replacement, all candidates must be sure.
void draw_indices(std::vector<Candidates> rows, int64_t length, int64_t samples, bool replaces,
                  const Call& call, Answer& answer);

}  // namespace opconform::draws
