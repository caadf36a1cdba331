#include "text/input_error.hpp"

#include <fmt/format.h>

#include "text/plain_text.hpp"
#include "text/suggestion.hpp"

namespace opconform {

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known) {
  constexpr size_t kMostNamesListed = 16;
  std::string message = fmt::format(R"(unknown {} "{}")", what, excerpt(name));
  if (const auto nearest = suggestion_for(name, known))
    return fmt::format(R"({}; did you mean "{}"?)", message, *nearest);
  if (known.empty() || known.size() > kMostNamesListed) return message;
  return fmt::format("{}; expected one of: {}", message, fmt::join(known, ", "));
}

}  // namespace opconform
