#pragma once

#include "harness/spec/spec.hpp"

namespace opconform {

/// Reads the keys `index` and `paged_by` of each input. The spec has its inputs and attributes.
void read_index_rules(const std::vector<JsonNode>& inputs, Spec& spec);

}  // namespace opconform
