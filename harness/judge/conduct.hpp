#pragma once

#include "harness/judge/discrepancy.hpp"

/// The checks on a call that are not about the values of its results.
namespace opconform {

/// Guards, gaps and read-only tensors that changed.
Discrepancies memory_damage(const Subject& subject, const wire::Reply& reply);

/// In graph mode: result types that compile did not report rightly.
Discrepancies compiled_types(const Subject& subject, const PreparedCall& prepared,
                             const wire::Reply& reply);

/// Results that are not bit for bit those of an identical earlier call.
Discrepancies differences_from(const wire::Reply& earlier, const Attempt& attempt);

}  // namespace opconform
