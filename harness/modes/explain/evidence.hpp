#pragma once

#include "harness/judge/judge.hpp"

namespace opconform {

/// The inputs and attributes of each call, and the first elements that miss the strict bound.
std::string describe_evidence(const PreparedCase& prepared_case, const Execution& execution);

/// "grad xs[1]" becomes "grad_xs_1.npy".
std::string evidence_file(std::string name);

/// Throws InputError if saving a case of this op there could replace a file of the user's.
void check_evidence_folder(const Spec& spec, const std::filesystem::path& folder);

/// Saves each input as NAME.npy, and each result as expected_NAME.npy and actual_NAME.npy. A case
/// of several calls gets a folder per call.
void save_evidence(const PreparedCase& prepared_case, const Execution& execution,
                   const std::filesystem::path& folder);

}  // namespace opconform
