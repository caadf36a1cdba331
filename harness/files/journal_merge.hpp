#pragma once

#include "harness/files/output_folder.hpp"
#include "reports/merge.hpp"

namespace opconform {

/// Whether a cases.jsonl is beside the report. One that cannot be read is an error when it is
/// opened.
bool has_journal(const NamedReport& part);

/// Writes the journals of `parts` to the folder as one. `named` are all the reports that the user
/// gave, and `parts` those that the merge kept. Throws InputError rather than lose a file.
void merge_journals(const std::vector<NamedReport>& parts,
                    const std::vector<std::filesystem::path>& named, OutputFolder& folder);

}  // namespace opconform
