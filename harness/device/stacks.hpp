#pragma once

#include "harness/device/execution.hpp"

/// The harness's side of huge calls: see generate/stacks.hpp.
namespace opconform {

inline int64_t copies_of(const Job& job) { return job.prepared->test.calls.front().copies; }

/// Why this machine cannot hold the call, if it cannot.
std::optional<std::string> lacks_memory_for(const Job& job);

/// Gives the reply to a stacked call the types of the small call. A result's data may still be
/// several copies.
void unstack(const Job& job, wire::Reply& reply);

}  // namespace opconform
