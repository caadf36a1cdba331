#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

/// The known name that this one is likely a slip for.
std::optional<std::string> suggestion_for(std::string_view name,
                                          const std::vector<std::string>& known);

}  // namespace opconform
