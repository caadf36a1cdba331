#include "harness/case/dependent_inputs.hpp"

#include <fmt/format.h>

namespace opconform {
namespace {

int64_t extent_along(const Shape& shape, int64_t axis) {
  if (axis < 0) axis += std::ssize(shape);
  return axis >= 0 && axis < std::ssize(shape) ? shape[axis] : 1;
}

/// The longest that a group can be.
int64_t longest_group(const IndexRule& rule, const CallCase& call) {
  const int64_t total = index_extents(rule, call, {})[0];
  return rule.longest ? std::min(total, value_of(*rule.longest, call)) : total;
}

const char* why_no_values(const Spec& spec, const CallCase& call, size_t input) {
  const IndexRule& rule = spec.inputs[input].index;
  const Operand& operand = *call.inputs[input];
  const int64_t count = element_count(operand.shape);
  const int64_t extent = index_extents(rule, call, operand.shape)[0];
  if (extent < 0 || extent > highest_integer(operand.dtype)) return "cannot count that far";
  if (rule.has_groups()) {
    const int64_t groups = group_count(rule, operand);
    const bool fits =
        groups >= 0 && saturating_product(groups, longest_group(rule, call)) >= extent;
    return fits ? nullptr : "has too few groups to hold everything";
  }
  if (rule.kind == IndexKind::distinct)
    return count <= extent || rule.unused ? nullptr : "has more entries than there are places";
  const Operand* other =
      rule.depends_on && call.inputs[*rule.depends_on] ? &*call.inputs[*rule.depends_on] : nullptr;
  if (rule.kind == IndexKind::lengths) {
    if (other == nullptr) return count == 0 || rule.least <= extent ? nullptr : "has no room";
    const IndexRule& groups = spec.inputs[*rule.depends_on].index;
    if (group_count(groups, *other) != count) return "needs one entry for each group";
    return longest_group(groups, call) <= extent ? nullptr : "could be shorter than its group";
  }
  if (operand.shape.size() != 2 || operand.shape[0] != element_count(other->shape))
    return "needs one row for each length";
  const int64_t longest = index_extents(spec.inputs[*rule.depends_on].index, call, {})[0];
  if (saturating_product(operand.shape[1], value_of(rule.page, call)) < longest)
    return "has too few columns for the longest sequence";
  return count == 0 || longest == 0 || extent > 0 ? nullptr : "has no block to point to";
}

/// An extension in place may inherit calls whose result is larger than the input, by broadcasting.
std::optional<std::string> why_not_in_place(const Spec& spec, const CallCase& call) {
  if (spec.updates.empty()) return std::nullopt;
  try {
    const OutputTypes outputs = spec.op->infer(call.signature());
    for (const auto& [output, input] : spec.updates) {
      if (output < outputs.size() && outputs[output] != *call.inputs[input])
        return spec.inputs[input].name + " cannot hold a result of another dtype or shape";
    }
  } catch (const InvalidCall&) {
    return std::nullopt;  // A call that is refused has no result.
  }
  return std::nullopt;
}

}  // namespace

int64_t value_of(const ExtentProduct& product, const CallCase& call) {
  int64_t value = product.constant;
  for (const auto& [input, axis] : product.axes) {
    if (input < call.inputs.size() && call.inputs[input])
      value = saturating_product(value, extent_along(call.inputs[input]->shape, axis));
  }
  return value;
}

Shape index_extents(const IndexRule& rule, const CallCase& call, const Shape& indices) {
  if (rule.into == IndexRule::product) return {value_of(rule.extent, call)};
  if (rule.into == IndexRule::attribute) return {call.attributes.integer(rule.extent_attribute)};
  const Shape& target = call.inputs[0]->shape;
  if (rule.into == IndexRule::leading_axes) {
    const bool fits =
        !indices.empty() && indices.back() > 0 && indices.back() <= std::ssize(target);
    return fits ? Shape(target.begin(), target.begin() + indices.back()) : Shape{1};
  }
  return {extent_along(target, rule.into == IndexRule::axis ? call.attributes.integer("axis")
                               : rule.into == IndexRule::first_axis ? 0
                                                                    : -1)};
}

int64_t group_count(const IndexRule& rule, const Operand& operand) {
  return element_count(operand.shape) - (rule.kind == IndexKind::offsets ? 1 : 0);
}

const GgmlFormat* ggml_format_of(const Spec& spec, const CallCase& call, size_t input) {
  const std::string& attribute = spec.input_at(input).ggml_format;
  const auto* name = std::get_if<std::string>(call.attributes.find(attribute));
  return name == nullptr ? nullptr : find_ggml_format(*name);
}

std::optional<std::string> why_inputs_clash(const Spec& spec, const CallCase& call) {
  for (size_t i = 0; i < std::min(spec.inputs.size(), call.inputs.size()); ++i) {
    const InputSpec& declared = spec.inputs[i];
    const bool is_structured = declared.index.kind != IndexKind::positions;
    const bool has_parts = declared.paged_by || !declared.ggml_format.empty();
    if (!call.inputs[i] || !(is_structured || has_parts || spec.is_updated(i))) continue;
    const char* problem = call.inputs[i]->layout.repeats()
                              ? "cannot repeat its elements with a stride of 0"
                          : is_structured ? why_no_values(spec, call, i)
                                          : nullptr;
    if (problem != nullptr) return fmt::format("{} {}", declared.name, problem);
  }
  return spec.is_extension() ? why_not_in_place(spec, call) : std::nullopt;
}

}  // namespace opconform
