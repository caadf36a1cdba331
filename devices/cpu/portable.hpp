// The portable ops, run on the calling thread.
#pragma once

#include <opconform/call.hpp>
#include <vector>

#include "devices/kernels/catalogue.hpp"

namespace opconform::cpu {

void run_portable(const kernels::Op& op, const Call& call);

// Validates the call and declares its results without touching data. Returns those results.
std::vector<kernels::Operand> infer_results(const kernels::Op& op, const Call& call);

}  // namespace opconform::cpu
