#pragma once

#include "harness/case/case.hpp"
#include "harness/case/random.hpp"
#include "reports/power.hpp"

namespace opconform {

/// Draws `count` triggers of three traits, each from another model-like call, and counts those that
/// some case meets. It runs nothing. The subject must have a model_family.
TriggerCoverage measure_triggers(const Subject& subject, const std::vector<Case>& cases,
                                 size_t count, RandomKey key);

}  // namespace opconform
