#pragma once

#include "harness/device/execution.hpp"

/// The harness's side of huge calls: see generate/stacks.hpp.
namespace opconform {

inline int64_t copies_of(const Job& job) { return job.prepared->test.calls.front().copies; }

/// Why this machine cannot hold the call, if it cannot.
std::optional<std::string> lacks_memory_for(const Job& job);

/// Makes the reply to a stacked call one to the small call, by keeping a wrong copy of each result
/// if there is one.
void unstack(const Job& job, wire::Reply& reply);

}  // namespace opconform
