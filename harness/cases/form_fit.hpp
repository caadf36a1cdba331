#pragma once

#include "harness/cases/case.hpp"

namespace opconform {

/// Whether the call's shapes and attributes are those of one of the spec's forms. An extent given
/// by arithmetic on symbols that occur nowhere else fits anything.
bool fits_a_form(const Spec& spec, const CallCase& call);

}  // namespace opconform
