#pragma once

#include "reference/op.hpp"

namespace opconform {

/// The gradient of sum(cotangent * output) with respect to one input, by extrapolated central
/// differences of the forward reference. Each radius estimates the error of the differences.
/// Abstains, with an unconstrained ball, near a kink, at extreme magnitudes, and for the whole
/// input if the work would pass `budget`, counted in elements of forward evaluations.
std::vector<Ball> numeric_gradient(const Op& op, const Call& call,
                                   const std::vector<Tensor>& cotangents, size_t input,
                                   const UlpFigures& figures, int64_t budget);

struct Reconciliation {
  int64_t compared = 0;
  /// The first element on which the two gradients disagree: a fault in the reference.
  std::optional<int64_t> disagreement;
};

/// Compares the two gradients wherever both exist. Where the numeric one is much more exact than
/// the analytic bound, it becomes the centre of that bound.
Reconciliation reconcile(std::vector<Ball>& analytic, const std::vector<Ball>& numeric);

}  // namespace opconform
