#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// The valid call that a framework is least likely to trip over: the first form, small extents,
/// default attributes and no optional inputs. If that call is not valid, the nearest one that is.
/// Throws InputError if no form gives a valid call.
CallCase plainest_call(const Spec& spec, DType cell);

}  // namespace opconform
