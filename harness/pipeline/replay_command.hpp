#pragma once

#include "harness/pipeline/run_context.hpp"

namespace opconform {

/// A command that, pasted into a shell in any folder, runs this one case as the run did.
std::string replay_command(const RunContext& context, const Device& device,
                           const std::string& case_id, Mode mode);

}  // namespace opconform
