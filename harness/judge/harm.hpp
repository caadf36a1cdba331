#pragma once

#include "harness/judge/failure.hpp"

namespace opconform {

/// How much the discrepancies of one kind in one call of a case matter.
WorstCase worst_of(const DiscrepancyGroup& group, const Case& test, const DecodedCall& decoded,
                   const ErrorMeter& meter);

bool has_empty_input(const Case& test);

}  // namespace opconform
