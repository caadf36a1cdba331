#pragma once

#include "harness/cli/commands.hpp"

namespace opconform {

/// The call that --input and --attr describe, checked against the spec. Throws InputError.
Call call_from_files(const Spec& spec, const Arguments& arguments);

}  // namespace opconform
