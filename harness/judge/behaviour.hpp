#pragma once

#include "harness/judge/discrepancy.hpp"

/// The checks on a call that are not about the values of its results.
namespace opconform {

/// A discrepancy for each guard, gap between elements or read-only tensor that changed.
Discrepancies memory_damage(const CallOutcome& outcome);

/// A discrepancy for each result whose type compile got wrong or left out, in graph mode.
Discrepancies compiled_types(const Subject& subject, const PreparedCall& prepared,
                             const CallOutcome& outcome);

/// The first element that differs in its bits from that of an identical earlier call, if any does.
Discrepancies differences_from(const DecodedCall& before, const DecodedCall& decoded);

}  // namespace opconform
