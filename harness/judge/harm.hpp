#pragma once

#include "harness/judge/failure.hpp"

namespace opconform {

/// How much the discrepancies of one kind in one call of a case matter.
WorstCase worst_of(const DiscrepancyGroup& group, const Case& test, const DecodedCall& decoded,
                   const ErrorMeter& meter);

/// Whether an input of some call has a shape of which this is true.
bool has_input(const Case& test, bool (*matches)(const Shape&));

inline bool has_empty_input(const Case& test) {
  return has_input(test, [](const Shape& shape) { return element_count(shape) == 0; });
}

}  // namespace opconform
