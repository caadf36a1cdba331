#pragma once

#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// A run's report before any case has run: what it is run with, and on what.
Report blank_report(const RunContext& context, const Plan& plan);

}  // namespace opconform
