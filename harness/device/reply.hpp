#pragma once

#include "harness/case/case.hpp"
#include "harness/judge/outcome.hpp"
#include "harness/worker/protocol.hpp"

namespace opconform {

/// Converts a worker's reply to the form that judge/ takes.
CallOutcome outcome_of(const Subject& subject, wire::Reply reply);

}  // namespace opconform
