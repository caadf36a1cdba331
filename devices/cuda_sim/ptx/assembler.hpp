#pragma once

#include <string_view>

#include "devices/cuda_sim/ptx/module.hpp"
#include "devices/cuda_sim/ptx/program.hpp"

namespace opconform::ptx {

// Declined if the kernel, or a function that it calls, has anything that is not modelled, even on a
// path that no thread would take. The program borrows the module's text.
Program assemble(Module& module, std::string_view kernel);

}  // namespace opconform::ptx
