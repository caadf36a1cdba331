#pragma once

#include "harness/spec/spec.hpp"

namespace opconform {

/// The attributes that a step of `composed` gives to `used`. Each is a literal, or "$NAME": an
/// attribute of `composed` or an input's dtype. Throws InputError.
std::vector<std::pair<std::string, StepAttribute>> read_step_attributes(const JsonNode& step,
                                                                        const Spec& used,
                                                                        const Spec& composed);

/// The values of a step's attributes in a call of the fused op, without the defaults.
Attributes attributes_in_call(const StepSpec& step, const Call& call);

}  // namespace opconform
