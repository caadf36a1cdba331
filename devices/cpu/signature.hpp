// All that a plan may depend on, as bytes to compare: everything but data and addresses.
#pragma once

#include <opconform/call.hpp>
#include <string>

namespace opconform::cpu {

// Leaves out the results, which a call does not show until they are declared.
std::string signature_of(const Call& call);

// The tensor may be null.
void append_signature(std::string& signature, const oc_tensor* tensor);

}  // namespace opconform::cpu
