#pragma once

#include "harness/judge/judge.hpp"
#include "harness/pipeline/run_context.hpp"

namespace opconform {

inline constexpr const char* kReproducerName = "reproduce.py";

/// A script that shows the failure without opconform. It loads large tensors from the files that
/// save_evidence wrote to `evidence`, relative to itself. Empty unless the device is a framework
/// that can say how it is called, and the case is one failing call.
std::optional<std::string> reproducer(const RunContext& context, const Device& device, Mode mode,
                                      const PreparedCase& prepared, const JudgedExecution& run,
                                      const std::filesystem::path& evidence);

}  // namespace opconform
