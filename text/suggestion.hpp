#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

/// The known name that `name` is probably a misspelling of, if any.
std::optional<std::string> suggestion_for(std::string_view name,
                                          const std::vector<std::string>& known);

}  // namespace opconform
