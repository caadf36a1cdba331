#pragma once

#include <optional>
#include <string>

namespace opconform {

/// Why this run cannot have so many bytes of memory, if it cannot.
std::optional<std::string> lacks_memory(double bytes);

}  // namespace opconform
