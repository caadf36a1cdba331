#pragma once

#include "harness/modes/explain/explanation.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// Shrinks a failure's case, and gives it its diagnosis. Returns the hypotheses that held.
std::vector<Hypothesis> diagnose(const RunContext& context, Device& device, Finding& finding,
                                 Deadline deadline, bool keeps_worker = false);

/// Gives every finding its replay command, and diagnoses the failures, worst first, for as long as
/// `seconds` last.
void diagnose(const RunContext& context, std::vector<Finding>& findings, double seconds);

}  // namespace opconform
