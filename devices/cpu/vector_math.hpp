// Elementary functions that oneDNN lacks, from the C library's vectorised versions.
#pragma once

#include <opconform/call.hpp>

namespace opconform::cpu {

// Runs a forward call on dense float32 tensors. False, with nothing written, for any other call,
// or if the machine has no such version of the op.
bool run_vectorised(const Call& call);

}  // namespace opconform::cpu
