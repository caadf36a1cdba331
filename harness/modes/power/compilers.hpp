#pragma once

#include "harness/modes/power/power.hpp"
#include "text/json_node.hpp"

namespace opconform {

/// Measures the plan's graphs against the wrong rewrites and the sound compilers that `list` names.
void measure_compilers(const RunContext& context, const Plan& plan, const PowerSettings& settings,
                       const JsonNode& list, size_t jobs, PowerReport& report);

}  // namespace opconform
