#include "harness/case/case_id.hpp"

#include <fmt/format.h>

namespace opconform {
namespace {

std::string literal_text(Literal value) {
  const auto real = static_cast<double>(value);
  if (std::isnan(real)) return "nan";
  if (value > 0x1p63L && value < 0x1p64L && value != real)
    return std::to_string(static_cast<uint64_t>(value));
  const bool is_large_integer = std::abs(value) >= 0x1p53L && value >= -0x1p63L && value < 0x1p63L;
  return is_large_integer ? std::to_string(static_cast<int64_t>(value)) : fmt::format("{}", real);
}

std::string call_text(const Subject& subject, const CallCase& call) {
  const Spec& spec = *subject.spec;
  std::string text;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.inputs[i]) continue;
    const Operand& operand = *call.inputs[i];
    const InputSpec& declared = spec.input_at(i);
    text += "/" + declared.name + "=" + shape_text(operand.shape);
    if (operand.dtype != spec.default_dtype(declared, subject.dtype))
      text += fmt::format(":{}", name_of(operand.dtype));
    text += traits_text(operand.values, operand.layout);
    if (subject.direction == Direction::backward && declared.differentiable && !operand.wanted &&
        has_gradient(operand.dtype))
      text += ":unwanted";
  }
  for (const auto& [name, value] : call.attributes.entries()) {
    if (spec.attribute(name)->default_value != value && !(spec.inputs.empty() && name == "dtype"))
      text += "/" + name + "=" + attribute_text(value);
  }
  const std::string cotangent = traits_text(call.cotangent_values, call.cotangent_layout);
  if (!cotangent.empty()) text += "/grad=" + cotangent.substr(1);
  const std::string result =
      (call.result_dtype ? fmt::format(":{}", name_of(*call.result_dtype)) : "") +
      traits_text({}, call.result_layout);
  if (!result.empty()) text += "/out=" + result.substr(1);
  if (call.copies > 1) text += fmt::format("/stacked={}", call.copies);
  return text;
}

}  // namespace

std::string shape_text(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::string values_text(const Values& values) {
  std::string draw = values.draw == 0 ? "" : fmt::format("draw{}", values.draw);
  if (values.pattern == Values{}.pattern && !draw.empty()) return draw;
  std::string text = values.pattern;
  for (size_t i = 0; i < values.arguments.size(); ++i)
    text += (i == 0 ? "=" : ",") + literal_text(values.arguments[i]);
  return draw.empty() ? text : text + ":" + draw;
}

std::string traits_text(const Values& values, const Layout& layout) {
  return (values == Values{} ? "" : ":" + values_text(values)) +
         (layout == Layout{} ? "" : ":" + layout_text(layout));
}

std::string case_id(const Case& test) {
  if (test.graph) return test.id;
  const Subject& subject = test.subject;
  std::string id = fmt::format("{}/{}/{}", subject.spec->name, name_of(subject.dtype),
                               name_of(subject.direction));
  if (test.invalid) id += "/invalid";
  if (!test.name.empty()) id += "/case=" + test.name;
  id += call_text(subject, test.calls.front());
  if (subject.spec->op->is_random && test.calls.size() > 1 &&
      test.calls == with_next_seeds(test.calls.front(), test.calls.size()))
    return id + fmt::format("/seeds={}", test.calls.size());
  for (const CallCase& call : std::span(test.calls).subspan(1))
    id += call == test.calls.front() ? "/again" : "/then" + call_text(subject, call);
  return id;
}

}  // namespace opconform
