#pragma once

#include "harness/spec/spec.hpp"
#include "harness/spec/spec_source.hpp"

namespace opconform {

/// Reads everything but `figures`, `literal_cases` and what read_steps() adds. Throws InputError.
Spec read_spec(const SpecSource& source);

/// Dtype names, and the groups "floats", "integers" and "all".
std::vector<DType> read_dtypes(const JsonNode& node);

/// A fused op's outputs are known only once its steps are read, so these come after them.
void read_updates(const SpecSource& source, Spec& spec);
void read_outputs_without_gradient(const SpecSource& source, Spec& spec);

}  // namespace opconform
