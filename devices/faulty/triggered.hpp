// Triggered faults: a result that is wrong only on the code path which some calls take.
#pragma once

#include <opconform/options.hpp>
#include <opconform/registration.hpp>
#include <string>

namespace opconform::faulty {

// Reads the effect from the options, which docs/power.md describes. Throws Invalid.
Kernel triggered(const std::string& trigger, Options& options);

}  // namespace opconform::faulty
