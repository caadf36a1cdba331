#pragma once

#include "harness/judge/bench.hpp"
#include "harness/session/plan.hpp"

namespace opconform {

/// A run's report before any case has run: what it is run with, and on what.
Report blank_report(const Bench& bench, const Plan& plan);

}  // namespace opconform
