#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// Whether the call's shapes and attributes are those of one of the spec's forms. An extent given
/// by arithmetic on symbols that occur nowhere else fits anything.
bool fits_a_form(const Spec& spec, const CallCase& call);

/// Whether a device has to get this call right: the reference accepts it, and so does the spec.
bool is_valid_call(const Subject& subject, const CallCase& call);

}  // namespace opconform
