#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// Why a case is too much for this machine or for the reference, if it is. `computed` are the calls
/// that the reference computes for it.
std::optional<std::string> exceeds_limits(const Case& test, std::span<const CallCase> computed);

}  // namespace opconform
