#pragma once

#include "harness/spec/spec.hpp"

namespace opconform {

/// Replaces the values of `input` for which the op has no defined result. `call` holds the
/// attributes and the inputs so far.
void avoid_undefined(const InputSpec& declared, const Call& call, Tensor& input);

}  // namespace opconform
