#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// Why this run cannot have so many bytes of memory, if it cannot.
std::optional<std::string> lacks_memory(double bytes);

/// Why a case is too much for this machine or for the reference, if it is. `computed` are the calls
/// that the reference computes for it.
std::optional<std::string> exceeds_limits(const Case& test, std::span<const CallCase> computed);

}  // namespace opconform
