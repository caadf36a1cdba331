#include "harness/generate/traits.hpp"

#include <fmt/format.h>

#include "harness/case/case_id.hpp"
#include "harness/data/values.hpp"
#include "harness/spec/literal_reader.hpp"
#include "harness/spec/names.hpp"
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

Shape parse_shape(const std::string& text) {
  Shape shape;
  if (text == "scalar") return shape;
  for (const std::string& piece : split(text, 'x'))
    shape.push_back(parse_number<int64_t>(piece).value_or(-1));
  if (shape_text(shape) != text)
    throw InputError(fmt::format(R"("{}" is not a shape such as 3x4 or scalar)", text));
  check_shape_limits(shape, kMaxElementsOfLarge);
  return shape;
}

void parse_operand_traits(const std::vector<std::string>& traits, Operand& operand) {
  for (const std::string& trait : traits) {
    if (const auto dtype = dtype_named(trait)) {
      operand.dtype = *dtype;
    } else if (trait == "unwanted") {
      operand.wanted = false;
    } else {
      parse_trait(trait, operand.values, operand.layout);
    }
  }
  operand.wanted &= has_gradient(operand.dtype);
  if (operand.values.pattern == "data") literal_tensor(operand, operand.values.arguments);
}

}  // namespace opconform
