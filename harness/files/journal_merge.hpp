#pragma once

#include "harness/files/output_folder.hpp"
#include "reports/merge.hpp"

namespace opconform {

/// Whether a cases.jsonl is beside the report. One that cannot be read is an error when it is
/// opened.
bool has_journal(const NamedReport& part);

/// Gives the folder the journal of the merged `parts`, which are what the merge kept of the `named`
/// reports. Throws InputError before anything is lost.
void merge_journals(const std::vector<NamedReport>& parts,
                    const std::vector<std::filesystem::path>& named, OutputFolder& folder);

}  // namespace opconform
