#pragma once

#include "harness/modes/power/generic_faults.hpp"

namespace opconform {

/// A fault that needs two or three traits of a model-like call. Its witness is that call, cut down.
/// It is never drawn again, whatever the witness shows. Each subject must have a model_family.
GenericFault draw_triggered_fault(const RunContext& context, const std::vector<Subject>& subjects,
                                  RandomKey key);

}  // namespace opconform
