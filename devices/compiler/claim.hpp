// The claim of a device that compiles graphs of the portable ops.
#pragma once

#include <functional>
#include <opconform/registration.hpp>

#include "devices/kernels/catalogue.hpp"

namespace opconform::compiler {

// Forward and backward, for each op that `supports` is true of, in those of `dtypes` that it has.
Claim graph_claim(kernels::DTypes dtypes, Compiler compile,
                  const std::function<bool(const kernels::Op&)>& supports = {});

}  // namespace opconform::compiler
