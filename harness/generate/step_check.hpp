#pragma once

#include "harness/spec/spec.hpp"

namespace opconform {

/// Throws InputError, naming the step, if a composed op's steps refuse every call of a form.
void check_steps_fit(const Spec& spec);

}  // namespace opconform
