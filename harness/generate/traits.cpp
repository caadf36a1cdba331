#include "harness/generate/traits.hpp"

#include <fmt/format.h>

#include "harness/data/values.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

Literal parse_literal(const std::string& text) {
  if (const auto integer = parse_number<int64_t>(text); integer && *integer != 0) return *integer;
  if (const auto large = parse_number<uint64_t>(text); large && *large != 0) return *large;
  if (const auto real = parse_number<double>(text)) return *real;
  throw InputError(fmt::format(R"("{}" is not a number)", text));
}

}  // namespace

void parse_trait(const std::string& trait, Values& values, Layout& layout) {
  const auto draw =
      trait.starts_with("draw") ? parse_number<uint32_t>(trait.substr(4)) : std::nullopt;
  if (draw) {
    values.draw = *draw;
  } else if (const auto parsed = parse_layout(trait)) {
    layout = *parsed;
  } else {
    const auto [pattern, arguments] = split_once(trait, '=');
    values.pattern = pattern;
    for (const std::string& argument : split(arguments, ','))
      values.arguments.push_back(parse_literal(argument));
    check_values(values);
  }
}

}  // namespace opconform
