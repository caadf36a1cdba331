#include "reference/numbers/relaxation.hpp"

namespace opconform {

std::optional<Relaxation> relaxation_named(std::string_view name) {
  for (size_t i = 0; i < kRelaxationNames.size(); ++i) {
    if (kRelaxationNames[i] == name) return static_cast<Relaxation>(i);
  }
  return std::nullopt;
}

std::vector<Relaxation> Relaxations::members() const {
  std::vector<Relaxation> members;
  for (size_t i = 0; i < kRelaxationNames.size(); ++i) {
    if (has(static_cast<Relaxation>(i))) members.push_back(static_cast<Relaxation>(i));
  }
  return members;
}

std::vector<std::string> Relaxations::names() const {
  std::vector<std::string> names;
  for (const Relaxation one : members()) {
    names.emplace_back(kRelaxationNames[static_cast<size_t>(one)]);
  }
  return names;
}

}  // namespace opconform
