#pragma once

#include "harness/cli/commands.hpp"

namespace opconform {

/// Parses the arguments and runs the command that they name.
ExitCode run_command_line(int argc, char** argv);

}  // namespace opconform
