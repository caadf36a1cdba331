#pragma once

#include "harness/spec/spec_reader.hpp"

namespace opconform {

/// The finished spec that a step's "op" names. Throws InputError.
using StepSpecs = std::function<const Spec&(const JsonNode& op)>;

/// Gives a spec with "steps" its op, its outputs and its steps' ULP figures. Throws InputError.
void read_steps(const SpecSource& source, const StepSpecs& specs, Spec& spec);

}  // namespace opconform
