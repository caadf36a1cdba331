#pragma once

#include "harness/device/installation.hpp"

namespace opconform {

/// Runs a module of the Python package, which keeps the terminal and decides what Ctrl-C means.
/// Returns its wait status. Throws InputError if the interpreter cannot be started.
int run_python_tool(const Installation& installation, const std::string& python,
                    const std::string& module, std::vector<std::string> arguments);

}  // namespace opconform
