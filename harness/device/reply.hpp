#pragma once

#include "harness/case/case.hpp"
#include "harness/judge/outcome.hpp"
#include "harness/worker/protocol.hpp"

namespace opconform {

/// A worker's reply to a call of this subject, in the terms in which it is judged.
CallOutcome outcome_of(const Subject& subject, wire::Reply reply);

}  // namespace opconform
