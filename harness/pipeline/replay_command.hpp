#pragma once

#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// A command that, pasted into a shell in any folder, runs this one case as the run did.
std::string replay_command(const RunContext& context, const Device& device,
                           const std::string& case_id, Mode mode);

/// The same for all the cases that a budget chose in the run whose report is in `out`.
std::string same_cases_command(const RunContext& context, const RunReport& run,
                               const std::filesystem::path& out);

}  // namespace opconform
