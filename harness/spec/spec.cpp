#include "harness/spec/spec.hpp"

#include <fmt/format.h>

#include "harness/spec/names.hpp"
#include "reference/composition/composition.hpp"

namespace opconform {

bool InputSpec::takes_any_value() const {
  return role != Role::index && avoid.empty() && lowest == -kInfinity && highest == kInfinity &&
         ggml_format.empty() && !paged_by;
}

std::vector<DType> InputSpec::dtypes_in(DType cell) const {
  std::vector<DType> all = dtypes.empty() ? std::vector{cell} : dtypes;
  all.insert(all.end(), other_dtypes.begin(), other_dtypes.end());
  return all;
}

void Spec::require_input(const std::string& input_name, const JsonNode& where) const {
  if (std::ranges::count(inputs, input_name, &InputSpec::name) == 0)
    where.fail(unknown_name("input of " + name, input_name, names_of(inputs)));
}

const AttributeSpec* Spec::attribute(std::string_view attribute_name) const {
  const auto found = std::ranges::find(attributes, attribute_name, &AttributeSpec::name);
  return found == attributes.end() ? nullptr : &*found;
}

bool Spec::is_updated(size_t input) const {
  return std::ranges::any_of(updates, [&](const auto& update) { return update.second == input; });
}

std::string Spec::input_name(size_t position) const {
  // A device may name any index.
  if (position >= inputs.size() && (inputs.empty() || !inputs.back().variadic))
    return fmt::format("input {}", position);
  const InputSpec& input = input_at(position);
  return input.variadic ? fmt::format("{}[{}]", input.name, position + 1 - inputs.size())
                        : input.name;
}

std::string Spec::output_name(size_t position) const {
  const size_t last = outputs.size() - 1;
  if (variadic_output && position >= last)
    return fmt::format("{}[{}]", outputs[last], position - last);
  return position <= last ? outputs[position] : fmt::format("output {}", position);
}

DType Spec::cell_of(const Call& call) const {
  return inputs.empty() ? call.attributes.dtype("dtype") : call.input(cell_input).dtype;
}

Attributes Spec::in_cell(Attributes attributes, DType cell) const {
  if (inputs.empty()) attributes.set("dtype", cell);
  return attributes;
}

bool Spec::has_cell(DType dtype, Direction direction) const {
  if (std::ranges::count(dtypes, dtype) == 0) return false;
  return direction == Direction::forward ||
         (has_gradient(dtype) && std::ranges::any_of(inputs, &InputSpec::differentiable));
}

Step as_step(const Spec& spec) {
  const auto has_undefined_values = [](const InputSpec& input) { return !input.avoid.empty(); };
  Step step{.op = *spec.op,
            .whole_range = spec.whole_range,
            .partial = std::ranges::any_of(spec.inputs, has_undefined_values),
            .composed = spec.composed != nullptr};
  step.op.name = spec.name;
  return step;
}

}  // namespace opconform
