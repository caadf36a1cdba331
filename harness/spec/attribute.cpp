#include "harness/spec/attribute.hpp"

#include <fmt/format.h>

#include "harness/spec/dtype_names.hpp"
#include "harness/spec/names.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

AttributeValue read_choice(const AttributeSpec& spec, const JsonNode& node) {
  std::vector<std::string> names;
  names.reserve(spec.values.size());
  for (const AttributeValue& value : spec.values) names.push_back(attribute_text(value));
  return names[node.choice("value", names)];
}

Shape read_per_dimension(const AttributeSpec& spec, const JsonNode& node) {
  if (!node.is_array()) return Shape(spec.length, node.integer());
  if (node.items().size() != spec.length)
    node.fail(fmt::format("expected one integer or {}", spec.length));
  return node.integers();
}

}  // namespace

const std::vector<std::string>& attribute_type_names() {
  static const std::vector<std::string> names{"bool",  "int",          "float", "choice",
                                              "dtype", "axis",         "axes",  "permutation",
                                              "ints",  "per_dimension"};
  return names;
}

AttributeSpec read_attribute_spec(const JsonNode& node) {
  node.allow_keys(
      {"name", "type", "default", "default_from", "values", "claimed_values", "length"});
  AttributeSpec spec{
      .name = read_operand_name(node.at("name")),
      .type = static_cast<AttributeType>(node.at("type").choice("type", attribute_type_names()))};
  if (spec.type == AttributeType::per_dimension) {
    const int64_t length = node.at("length").integer();
    if (length < 1 || length > kMaxRank)
      node.at("length").fail(fmt::format("must be from 1 to {}", kMaxRank));
    spec.length = length;
  }
  const auto fallback = node.find("default");
  if (fallback && fallback->is_null()) spec.default_value = Null{};
  if (spec.type == AttributeType::choice) {
    for (const JsonNode& value : node.at("values").one_or_more())
      spec.values.emplace_back(read_name(value));
  } else {
    for (const JsonNode& value : node.items_of("values"))
      spec.values.push_back(read_attribute(spec, value));
  }
  for (const JsonNode& value : node.items_of("claimed_values")) {
    if (spec.type == AttributeType::choice || spec.is_list())
      value.fail("a choice or a list cannot have claimed values");
    spec.claimed_values.push_back(read_attribute(spec, value));
  }
  if (fallback) spec.default_value = read_attribute(spec, *fallback);
  if (const auto from = node.find("default_from")) spec.default_from = from->text();
  return spec;
}

AttributeValue read_attribute(const AttributeSpec& spec, const JsonNode& node) {
  if (node.is_null() && spec.is_nullable()) return Null{};
  switch (spec.type) {
    case AttributeType::boolean:
      return node.flag();
    case AttributeType::integer:
    case AttributeType::axis:
      return node.integer();
    case AttributeType::real:
      return static_cast<double>(node.number());
    case AttributeType::choice:
      return read_choice(spec, node);
    case AttributeType::dtype:
      return read_dtype(node);
    case AttributeType::per_dimension:
      return read_per_dimension(spec, node);
    default:
      return node.is_number() ? Shape{node.integer()} : node.integers();
  }
}

std::string attribute_text(const AttributeValue& value) {
  return std::visit(
      []<class Value>(const Value& held) -> std::string {
        if constexpr (std::is_same_v<Value, Null>) {
          return "null";
        } else if constexpr (std::is_same_v<Value, DType>) {
          return std::string(name_of(held));
        } else if constexpr (std::is_same_v<Value, Shape>) {
          return fmt::format("{}", fmt::join(held, ","));
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

std::string value_text(const AttributeValue& value) {
  return std::holds_alternative<Shape>(value) ? describe(std::get<Shape>(value))
                                              : attribute_text(value);
}

AttributeValue parse_attribute(const AttributeSpec& spec, const std::string& text) {
  const bool is_word = spec.type == AttributeType::choice || spec.type == AttributeType::dtype ||
                       text.ends_with("inf") || text == "nan";
  const bool is_list = spec.is_list() && (text.empty() || text.find(',') != std::string::npos);
  const std::string json = text == "null" ? text
                           : is_word      ? '"' + text + '"'
                           : is_list      ? '[' + text + ']'
                                          : text;
  return read_attribute(spec, JsonNode::parse(json, "attribute " + spec.name));
}

Attributes with_defaults(const std::vector<AttributeSpec>& specs, const Attributes& given) {
  Attributes all;
  for (const AttributeSpec& spec : specs) {
    const AttributeValue* value = given.find(spec.name);
    if (value == nullptr)
      value = spec.default_value ? &*spec.default_value : all.find(spec.default_from);
    if (value == nullptr)
      throw InputError(fmt::format(R"(the attribute "{}" is required)", spec.name));
    all.set(spec.name, *value);
  }
  return all;
}

}  // namespace opconform
