#pragma once

#include "harness/explain/explanation.hpp"

namespace opconform {

/// Shrinks a failure's case, and gives it its diagnosis. Returns the hypotheses that held.
std::vector<Hypothesis> diagnose(const Bench& bench, Device& device, Finding& finding,
                                 Deadline deadline);

/// Gives every finding its replay command, and diagnoses the failures, worst first, for as long as
/// a time budget lasts.
void diagnose(const Bench& bench, std::vector<Finding>& findings);

}  // namespace opconform
