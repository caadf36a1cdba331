#pragma once

#include "harness/pipeline/plan.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// Tries small calls of the ops that each device claims, selected or not, until one is answered. A
/// device that crashes or hangs on them all is marked as lost, since a full run would be slow and
/// show nothing more.
void give_up_dead_devices(const RunContext& context, const Plan& plan);

}  // namespace opconform
