#include "harness/modes/explain/linked_extent.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/case/dependent_inputs.hpp"
#include "harness/generate/subsets.hpp"
#include "harness/spec/names.hpp"
#include "reference/complex_tensor.hpp"

namespace opconform {
namespace {

/// Among more equal numbers than this, only some subsets are tried.
constexpr size_t kMostMembers = 9;

bool is_count(AttributeType type) {
  return type == AttributeType::integer || type == AttributeType::integers ||
         type == AttributeType::per_dimension;
}

Shape numbers_in(const AttributeValue& value) {
  if (const auto* one = std::get_if<int64_t>(&value)) return {*one};
  return std::holds_alternative<Shape>(value) ? std::get<Shape>(value) : Shape{};
}

/// Offsets have one entry more than the batch that they go with.
int64_t surplus(const Case& test, size_t input) {
  return test.subject.spec->input_at(input).index.kind == IndexKind::offsets ? 1 : 0;
}

/// The bytes or the values of a block, if this axis is a row of ggml's blocks or has the length of
/// one. Otherwise 1.
int64_t unit_of(const Case& test, size_t input, size_t axis) {
  const CallCase& call = test.calls.front();
  const Shape& shape = call.inputs[input]->shape;
  for (size_t other = 0; other < call.inputs.size() && axis + 1 == shape.size(); ++other) {
    const GgmlFormat* format = ggml_format_of(*test.subject.spec, call, other);
    if (format == nullptr || !call.inputs[other] || call.inputs[other]->shape.empty()) continue;
    if (other == input) return format->bytes;
    if (shape[axis] == call.inputs[other]->shape.back() / format->bytes * format->values)
      return format->values;
  }
  return 1;
}

void resize(Operand& operand, size_t axis, int64_t length, int64_t first) {
  const Shape strides = dense_strides(operand.shape);
  const bool grows = length > operand.shape[axis];
  operand.shape[axis] = length;
  if (operand.values.pattern != "data") return;
  std::vector<Literal> kept;
  const IndexMap elements =
      grows ? IndexMap{} : strided_positions(operand.shape, strides, first * strides[axis]);
  for (const int64_t position : component_positions(elements, operand.dtype))
    kept.push_back(operand.values.arguments[position]);
  operand.values = grows ? Values{} : Values{"data", std::move(kept)};
}

}  // namespace

std::map<int64_t, std::vector<LinkedExtent::Member>> LinkedExtent::members_by_value(
    const Case& test) {
  const CallCase& call = test.calls.front();
  std::map<int64_t, std::vector<Member>> members;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    for (size_t axis = 0; call.inputs[input] && axis < call.inputs[input]->shape.size(); ++axis) {
      const int64_t unit = unit_of(test, input, axis);
      members[call.inputs[input]->shape[axis] / unit - surplus(test, input)].push_back(
          {"", input, axis, unit});
    }
  }
  for (const auto& [name, value] : call.attributes.entries()) {
    if (test.subject.spec->op->is_random && name == kSeedAttribute) continue;
    const Shape numbers =
        is_count(test.subject.spec->attribute(name)->type) ? numbers_in(value) : Shape{};
    for (size_t i = 0; i < numbers.size(); ++i) members[numbers[i]].push_back({name, 0, i});
  }
  return members;
}

std::vector<LinkedExtent> LinkedExtent::all_of(const Case& test, bool ones) {
  Case bare = test;
  for (CallCase& call : bare.calls) {
    for (auto& input : call.inputs) {
      if (input) input->values = {};
    }
  }
  std::vector<LinkedExtent> extents;
  for (const auto& [value, members] : members_by_value(test)) {
    // A larger attribute, such as the end of a slice, is no length.
    if (value < (ones ? 1 : 2) || value > kMaxElements) continue;
    const std::vector<uint32_t> subsets = subsets_by_size(std::min(members.size(), kMostMembers));
    std::vector<uint32_t> found;
    for (const uint32_t subset : std::span(subsets).subspan(1)) {
      if (std::ranges::any_of(found,
                              [&](uint32_t smaller) { return (subset & smaller) == smaller; }))
        continue;
      LinkedExtent extent({}, value);
      for (size_t i = 0; i < members.size(); ++i) {
        if (i < kMostMembers ? (subset >> i & 1) != 0 : subset == subsets.back())
          extent.members_.push_back(members[i]);
      }
      // Not 1, to which any one operand of a broadcast could go alone.
      if (!is_valid(extent.with(bare, value == 1 ? 2 : 2 * value)) &&
          !(value > 2 && is_valid(extent.with(bare, value - 1))))
        continue;
      found.push_back(subset);
      extents.push_back(std::move(extent));
    }
  }
  return extents;
}

std::string LinkedExtent::describe(const Case& test) const {
  const Member& member = members_.front();
  return member.attribute.empty() ? fmt::format("axis {} of {}{}", member.index,
                                                test.subject.spec->input_name(member.input),
                                                member.unit > 1 ? " (in blocks)" : "")
                                  : member.attribute;
}

Case LinkedExtent::with(Case test, int64_t length, int64_t first) const {
  for (CallCase& call : test.calls) {
    for (const auto& [attribute, input, index, unit] : members_) {
      if (attribute.empty()) {
        const bool exists = input < call.inputs.size() && call.inputs[input] &&
                            index < call.inputs[input]->shape.size();
        if (exists && call.inputs[input]->shape[index] == value_ * unit + surplus(test, input))
          resize(*call.inputs[input], index, length * unit + surplus(test, input), first * unit);
        continue;
      }
      const AttributeValue& value = *call.attributes.find(attribute);
      Shape numbers = numbers_in(value);
      if (index >= numbers.size() || numbers[index] != value_) continue;
      numbers[index] = length;
      call.attributes.set(attribute, std::holds_alternative<Shape>(value) ? AttributeValue(numbers)
                                                                          : AttributeValue(length));
    }
  }
  return test;
}

}  // namespace opconform
