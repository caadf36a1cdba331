#pragma once

#include "harness/cli/commands.hpp"

namespace opconform {

/// The forward call that --input and --attr describe, with its answer. Throws InputError.
PreparedCall prepare_from_files(const Spec& spec, const Arguments& arguments);

/// From --attr K=JSON, with defaults filled in. Throws InputError.
Attributes read_attributes(const Spec& spec, const std::vector<std::string>& assignments);

}  // namespace opconform
