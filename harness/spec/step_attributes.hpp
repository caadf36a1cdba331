#pragma once

#include "harness/spec/spec.hpp"

namespace opconform {

/// The attributes that a step of `composed` gives to `used`, as a function of the composed op's
/// call. Each is a literal, a default, or "$NAME": an attribute of `composed` or an input's dtype.
std::function<Attributes(const Call&)> read_step_attributes(const JsonNode& step, const Spec& used,
                                                            const Spec& composed);

}  // namespace opconform
