#include "harness/spec/spec.hpp"

#include <fmt/format.h>

namespace opconform {

const std::vector<std::string>& generator_names() {
  static const std::vector<std::string> names{"shapes",  "degenerate", "broadcasts",
                                              "lengths", "values",     "bit_patterns",
                                              "layouts", "operands",   "history"};
  return names;
}

const AttributeSpec* Spec::attribute(std::string_view attribute_name) const {
  const auto found = std::ranges::find(attributes, attribute_name, &AttributeSpec::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::string Spec::input_name(size_t position) const {
  const InputSpec& input = input_at(position);
  return input.variadic ? fmt::format("{}[{}]", input.name, position + 1 - inputs.size())
                        : input.name;
}

bool Spec::has_cell(DType dtype, Direction direction) const {
  if (std::ranges::count(dtypes, dtype) == 0) return false;
  return direction == Direction::forward ||
         (has_gradient(dtype) && std::ranges::any_of(inputs, &InputSpec::differentiable));
}

}  // namespace opconform
