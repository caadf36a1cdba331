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

bool Attributes::operator==(const Attributes& other) const {
  return std::ranges::equal(entries_, other.entries_, [](const Entry& a, const Entry& b) {
    const auto is_nan = [](const AttributeValue& value) {
      return std::holds_alternative<double>(value) && std::isnan(std::get<double>(value));
    };
    return a == b || (a.first == b.first && is_nan(a.second) && is_nan(b.second));
  });
}

void Call::throw_missing(size_t index) {
  throw InvalidCall("input " + std::to_string(index) + " is missing");
}

}  // namespace opconform
