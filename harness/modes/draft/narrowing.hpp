#pragma once

#include "harness/modes/draft/observations.hpp"
#include "harness/spec/catalogue.hpp"
#include "reports/json_text.hpp"

namespace opconform {

/// Adds to `entry` the keys that narrow it from a whole cell to its failures of one kind.
void narrow_entry(const std::vector<Observation>& cell, const std::string& kind,
                  const Catalogue& catalogue, Json& entry);

}  // namespace opconform
