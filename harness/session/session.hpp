#pragma once

#include "harness/judge/bench.hpp"
#include "harness/session/journal.hpp"
#include "harness/session/plan.hpp"

namespace opconform {

/// Runs the plan on every available device, `jobs` chunks at a time. An interrupted run still
/// gives a report, marked incomplete.
Report run_session(const Bench& bench, const Plan& plan, size_t jobs, Journal& journal);

}  // namespace opconform
