#include "reference/call.hpp"

namespace opconform {

void Attributes::set(std::string_view name, AttributeValue value) {
  const auto found = std::ranges::find(entries_, name, &Entry::first);
  if (found == entries_.end()) {
    entries_.emplace_back(name, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

const AttributeValue* Attributes::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::first);
  return found == entries_.end() ? nullptr : &found->second;
}

const AttributeValue& Attributes::at(std::string_view name) const {
  if (const AttributeValue* value = find(name)) return *value;
  throw std::runtime_error("the reference needs the attribute \"" + std::string(name) + "\"");
}

const Tensor& Call::input(size_t index) const {
  if (!has(index)) throw InvalidCall("input " + std::to_string(index) + " is missing");
  return *inputs[index];
}

}  // namespace opconform
