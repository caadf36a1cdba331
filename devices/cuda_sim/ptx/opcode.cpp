#include "devices/cuda_sim/ptx/opcode.hpp"

#include <map>
#include <string>

#include "devices/cuda_sim/ptx/tokens.hpp"

namespace opconform::ptx {
namespace {

std::optional<Type> find_type(std::string_view name) {
  static const std::map<std::string_view, int> widths{{"8", 8}, {"16", 16}, {"32", 32}, {"64", 64}};
  if (name == "pred") return Type{Type::kPredicate, 1};
  const auto width = name.empty() ? widths.end() : widths.find(name.substr(1));
  if (width == widths.end()) return std::nullopt;
  if (name[0] == 'b' || name[0] == 'u') return Type{Type::kUnsigned, width->second};
  if (name[0] == 's') return Type{Type::kSigned, width->second};
  if (name[0] == 'f' && width->second >= 32) return Type{Type::kFloat, width->second};
  return std::nullopt;
}

}  // namespace

Type type_named(std::string_view name) {
  const std::optional<Type> type = find_type(name);
  if (!type) refuse("the type " + std::string(name));
  return *type;
}

Opcode::Opcode(std::string_view text) : text_(text), name_(text.substr(0, text.find('.'))) {
  for (size_t dot = name_.size(); dot < text.size(); dot += 1 + modifiers_.back().size())
    modifiers_.push_back(text.substr(dot + 1, text.find('.', dot + 1) - dot - 1));
}

bool Opcode::take(std::string_view modifier) { return std::erase(modifiers_, modifier) != 0; }

std::optional<size_t> Opcode::take_one_of(std::initializer_list<std::string_view> choices) {
  for (const std::string_view& choice : choices) {
    if (take(choice)) return &choice - choices.begin();
  }
  return std::nullopt;
}

Type Opcode::take_type() {
  const std::optional<Type> type = find_type(modifiers_.empty() ? "" : modifiers_.back());
  if (!type) refuse();
  modifiers_.pop_back();
  return *type;
}

void Opcode::refuse() const { ptx::refuse("the instruction " + std::string(text_)); }

}  // namespace opconform::ptx
