#pragma once

#include "harness/judge/outcome.hpp"
#include "harness/modes/check/call_from_files.hpp"

namespace opconform {

/// Cuts a large call along its op's slice axes into calls that take little memory, and visits each
/// with its part of the results. The call stays whole if it is small, if the op has no such axes,
/// or if a result has the wrong type.
void for_each_part(const StoredCall& call, const std::vector<StoredTensor>& results,
                   const std::function<void(const StoredCall&, CallOutcome)>& visit);

}  // namespace opconform
