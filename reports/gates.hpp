#pragma once

#include "reports/model.hpp"

namespace opconform {

/// Whether the patterns under `key` allow this value.
bool allows(const Patterns& patterns, const std::string& key, const std::string& value);

/// The cells of the catalogue that a requirement names, with neither device nor mode.
std::vector<CellKey> cells_required(const Patterns& requirement,
                                    const std::vector<OpReport>& catalogue);

/// Decides what needs the whole run: which required cells are missing, and which known failures
/// are stale or match too many cases. A shard is left for the merge.
void apply_gates(Report& report);

}  // namespace opconform
