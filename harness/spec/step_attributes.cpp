#include "harness/spec/step_attributes.hpp"

#include <fmt/format.h>

#include "harness/spec/binding.hpp"
#include "harness/spec/names.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

/// Whether every value of `given` is one that `wanted` allows.
bool fits(const AttributeSpec& given, const AttributeSpec& wanted) {
  const auto is_integer = [](const AttributeSpec& attribute) {
    return attribute.type == AttributeType::integer || attribute.type == AttributeType::axis;
  };
  const auto is_allowed = [&](const AttributeValue& value) {
    return std::ranges::count(wanted.values, value) != 0;
  };
  if (given.is_nullable() && !wanted.is_nullable()) return false;
  if (wanted.type == AttributeType::choice)
    return given.type == wanted.type && std::ranges::all_of(given.values, is_allowed);
  if (wanted.type == AttributeType::per_dimension) return given.length == wanted.length;
  return given.type == wanted.type || (is_integer(given) && is_integer(wanted)) ||
         (given.is_list() && wanted.is_list());
}

StepAttribute read_reference(const JsonNode& node, const AttributeSpec& wanted,
                             const Spec& composed) {
  const std::string name = node.text().substr(1);
  const auto input = std::ranges::find(composed.inputs, name, &InputSpec::name);
  if (wanted.type == AttributeType::dtype && input != composed.inputs.end() && !input->optional)
    return DTypeOfInput{static_cast<size_t>(input - composed.inputs.begin())};
  const AttributeSpec* given = composed.attribute(name);
  if (given == nullptr)
    node.fail(unknown_name("attribute of " + composed.name, name, names_of(composed.attributes)));
  if (!fits(*given, wanted)) {
    node.fail(fmt::format(R"("{}" may have values that the step's {} "{}" does not take)", name,
                          attribute_type_names()[static_cast<size_t>(wanted.type)], wanted.name));
  }
  return SameAsAttribute{name};
}

bool uses_symbols(const JsonNode& node, const AttributeSpec& wanted) {
  const auto is_symbolic = [](const JsonNode& item) {
    return item.is_text() && !parse_number<double>(item.text());
  };
  const bool is_number =
      wanted.type == AttributeType::integer || wanted.type == AttributeType::real;
  if (node.is_array()) return wanted.is_list() && std::ranges::any_of(node.items(), is_symbolic);
  return (is_number || wanted.type == AttributeType::per_dimension) && is_symbolic(node);
}

/// Whether every call of this form says what the symbol is.
bool gives_extents(const Spec& spec, const Form& form, const std::string& symbol) {
  const auto is_it = [&](const Dimension& dimension) { return dimension.is(symbol); };
  return !(form.broadcast && symbol == "...") &&
         std::ranges::any_of(form.operands, [&](const Form::Operand& operand) {
           return !spec.inputs[operand.input].optional && std::ranges::any_of(operand.shape, is_it);
         });
}

FromSymbols read_symbols(const JsonNode& node, const AttributeSpec& wanted, const Spec& composed) {
  FromSymbols read{node.is_array()
                       ? read_symbolic_shape(node)
                       : SymbolicShape(std::max<size_t>(wanted.length, 1), Dimension(node)),
                   wanted.is_list(), wanted.type == AttributeType::real, composed.forms};
  for (const ModelUse* use : {&composed.models, &composed.training})
    read.forms.insert(read.forms.end(), use->forms.begin(), use->forms.end());
  for (const Dimension& dimension : read.dimensions) {
    for (const std::string& symbol : dimension.symbols()) {
      const auto gives = [&](const Form& form) { return gives_extents(composed, form, symbol); };
      if (std::ranges::all_of(read.forms, gives)) continue;
      node.fail(fmt::format(R"(the symbol "{}" must stand alone in the shape of an input that is )"
                            "not optional, in every form, and must not be broadcast",
                            symbol));
    }
  }
  return read;
}

AttributeValue value_in_call(const FromSymbols& source, const Call& call) {
  for (const Form& form : source.forms) {
    const std::optional<Binding> binding = find_binding(form, shapes_of(call.inputs));
    if (!binding) continue;
    const Shape extents = extents_of(source.dimensions, *binding);
    if (source.is_list) return extents;
    const int64_t number = extents.size() == 1 ? extents[0] : element_count(extents);
    return source.is_real ? AttributeValue(static_cast<double>(number)) : AttributeValue(number);
  }
  throw InvalidCall("the inputs have none of the spec's shapes");
}

}  // namespace

std::vector<std::pair<std::string, StepAttribute>> read_step_attributes(const JsonNode& step,
                                                                        const Spec& used,
                                                                        const Spec& composed) {
  const auto given = step.find("attributes");
  if (given) given->allow_keys(names_of(used.attributes));
  std::vector<std::pair<std::string, StepAttribute>> attributes;
  for (const AttributeSpec& wanted : used.attributes) {
    const auto node = given ? given->find(wanted.name) : std::nullopt;
    if (node && node->is_text() && node->text().starts_with('$')) {
      attributes.emplace_back(wanted.name, read_reference(*node, wanted, composed));
    } else if (node && uses_symbols(*node, wanted)) {
      attributes.emplace_back(wanted.name, read_symbols(*node, wanted, composed));
    } else if (node) {
      attributes.emplace_back(wanted.name, read_attribute(wanted, *node));
    } else if (composed.attribute(wanted.name) != nullptr) {
      step.fail(fmt::format(R"(both {0} and {1} have the attribute "{2}": give it as "${2}", or )"
                            "as a value",
                            composed.name, used.name, wanted.name));
    } else if (used.inputs.empty() && wanted.name == "dtype") {
      attributes.emplace_back(wanted.name, DTypeOfInput{composed.cell_input});
    } else if (!wanted.default_value && wanted.default_from.empty()) {
      step.fail(fmt::format(R"({} needs the attribute "{}")", used.name, wanted.name));
    }
  }
  return attributes;
}

Attributes attributes_in_call(const StepSpec& step, const Call& call) {
  Attributes values;
  for (const auto& [name, source] : step.attributes) {
    if (const auto* same = std::get_if<SameAsAttribute>(&source)) {
      values.set(name, *call.attributes.find(same->name));
    } else if (const auto* dtype = std::get_if<DTypeOfInput>(&source)) {
      values.set(name, call.input(dtype->input).dtype);
    } else if (const auto* symbols = std::get_if<FromSymbols>(&source)) {
      values.set(name, value_in_call(*symbols, call));
    } else {
      values.set(name, std::get<AttributeValue>(source));
    }
  }
  return values;
}

}  // namespace opconform
