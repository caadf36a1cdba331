#pragma once

#include "harness/spec/spec.hpp"

namespace opconform {

/// Where an output's dtype comes from, as in "bool" or "the dtype of x". An op does not state
/// that, so it is read off sample calls.
std::string output_dtype_text(const Spec& spec, size_t output);

/// A call of each form with its outputs' shapes, as in "x [3, 5], k=2 -> [3, 2], [3, 2]".
std::vector<std::string> sample_call_texts(const Spec& spec);

}  // namespace opconform
