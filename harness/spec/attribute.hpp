#pragma once

#include "reference/call.hpp"
#include "text/json_node.hpp"

namespace opconform {

enum class AttributeType {
  boolean,
  integer,
  real,
  choice,
  dtype,
  axis,
  axes,
  permutation,
  integers,
  per_dimension
};

/// The names that specs use, in the order of the enum.
const std::vector<std::string>& attribute_type_names();

struct AttributeSpec {
  std::string name;
  AttributeType type = AttributeType::integer;
  std::optional<AttributeValue> default_value;
  /// The attribute whose value is the default, as a pool's kernel is for its stride.
  std::string default_from;
  /// The values that generators try. For a choice, they are also the only ones allowed.
  std::vector<AttributeValue> values;
  /// Further values, which go only to a claim that names them.
  std::vector<AttributeValue> claimed_values;
  /// The number of items in a per-dimension list.
  size_t length = 0;

  [[nodiscard]] bool is_nullable() const {
    return default_value && std::holds_alternative<Null>(*default_value);
  }
  [[nodiscard]] bool is_list() const { return type >= AttributeType::axes; }
};

AttributeSpec read_attribute_spec(const JsonNode& node);

AttributeValue read_attribute(const AttributeSpec& spec, const JsonNode& node);

/// The form that case ids and claims use: 3, true, tanh, null, or 0,1 for a list.
std::string attribute_text(const AttributeValue& value);
AttributeValue parse_attribute(const AttributeSpec& spec, const std::string& text);

/// An attribute for people to read: a list is in brackets.
std::string value_text(const AttributeValue& value);

/// `given` in spec order, with defaults filled in. Throws InputError if a required one is missing.
Attributes with_defaults(const std::vector<AttributeSpec>& specs, const Attributes& given);

}  // namespace opconform
