#pragma once

#include <optional>
#include <string>

namespace opconform {

/// Why this run cannot have so many bytes of memory, if it cannot.
std::optional<std::string> lacks_memory(double bytes);

/// Gives the system what the allocator has kept of freed memory.
void release_freed_memory();

}  // namespace opconform
