#pragma once

#include "harness/pipeline/pipeline.hpp"

namespace opconform {

/// The declarations that may clear a failure and are cheap to try.
std::set<std::string> possible_remedies();

/// Whether the case would be left out, or lose its failure of this kind, if the device declared it.
bool is_cleared_by(const std::string& declaration, const CaseRun& run, Kind kind,
                   Leniency leniency);

}  // namespace opconform
