#pragma once

#include "harness/judge/judge.hpp"

namespace opconform {

/// The inputs and attributes of each call, and the first elements that miss the strict bound.
std::string describe_evidence(const Job& job, const Execution& execution);

/// Saves each input as NAME.npy, and each result as expected_NAME.npy and actual_NAME.npy. A case
/// of several calls gets a folder per call.
void save_evidence(const Job& job, const Execution& execution, const std::filesystem::path& folder);

/// An attribute for people to read: a list is in brackets.
std::string value_text(const AttributeValue& value);

}  // namespace opconform
