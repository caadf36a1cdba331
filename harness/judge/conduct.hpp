#pragma once

#include "harness/judge/discrepancy.hpp"

/// The checks on a call that are not about the values of its results.
namespace opconform {

/// Guards, gaps and read-only tensors that changed.
Discrepancies memory_damage(const CallOutcome& outcome);

/// In graph mode: result types that compile did not report rightly.
Discrepancies compiled_types(const Subject& subject, const PreparedCall& prepared,
                             const CallOutcome& outcome);

/// Results that are not bit for bit those of an identical earlier call.
Discrepancies differences_from(const DecodedCall& before, const DecodedCall& decoded);

}  // namespace opconform
