#pragma once

#include "reports/sweep.hpp"

namespace opconform::test {

/// In these, every field has a value other than its default somewhere.
Report full_report();
/// The same, with a workload whose call failed in two ways that have one cause.
Report report_of_a_workload();
SweepReport full_sweep_report();

}  // namespace opconform::test
