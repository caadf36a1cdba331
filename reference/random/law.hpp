// How a random op's definition says what its result's distribution is.
#pragma once

#include <functional>

#include "reference/op.hpp"
#include "reference/random/sample.hpp"

namespace opconform::draws {

using Violations = std::vector<Violation>;

/// The distribution of the first result of a call.
struct Law {
  /// Adds a draw to the sample for each element, or returns the elements that can never occur.
  std::function<Violations(const Tensor& got, Sample&)> read;
  /// See Quantiles::order.
  std::vector<std::string> orders{""};
  Slack slack;
  /// The most that a sound device's chance is of giving the same value in all elements.
  double chance_of_constant = 1;
  /// So few results are possible that a possible one proves something, even if it is constant.
  bool is_nearly_forced = false;
  /// No integer result is outside these.
  int64_t lowest = 0;
  int64_t highest = INT64_MAX;
};

/// Has the first result judged by this law. It must hold a sample of the reference's own.
void judge_by(Law law, const Call& call, Answer& answer);

/// The numbers from which the reference draws that sample.
inline Stream stream_for(const Call& call) {
  return {call.attributes.integer(kSeedAttribute), Stream::kAnswer};
}

/// As in "got 7, " and then `why`.
Violation impossible_draw(const Tensor& got, int64_t position, std::string_view why);

/// What one step of the current arithmetic can lose, relatively. A device may draw float64 results
/// from float32 numbers.
inline double roundoff_of(const StepLoss& loss) { return std::max(loss.relative, 0x1p-24); }

}  // namespace opconform::draws
