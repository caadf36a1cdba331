#pragma once

#include "reports/sweep.hpp"

namespace opconform::test {

/// In these, every field has a value other than its default somewhere.
Report full_report();
SweepReport full_sweep_report();

}  // namespace opconform::test
