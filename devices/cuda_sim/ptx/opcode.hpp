// An opcode with its modifiers, such as cvt.rn.f32.s64.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace opconform::ptx {

struct Type {
  enum Kind { kPredicate, kUnsigned, kSigned, kFloat } kind;
  int bits;
};

// Untyped bits, such as b32, count as unsigned. Any type that is not modelled is Declined.
Type type_named(std::string_view name);

// A decoder takes away each modifier that it understands. One that is left over makes the
// instruction unknown, so none is ever ignored by accident.
class Opcode {
 public:
  explicit Opcode(std::string_view text);

  std::string_view name() const { return name_; }
  bool take(std::string_view modifier);
  // The position in `choices` of the one that was there.
  std::optional<size_t> take_one_of(std::initializer_list<std::string_view> choices);
  // Types come last, so this takes the last modifier.
  Type take_type();
  bool ends_in_float() const { return !modifiers_.empty() && modifiers_.back().starts_with('f'); }
  bool is_understood() const { return modifiers_.empty(); }
  [[noreturn]] void refuse() const;

 private:
  std::string_view text_;
  std::string_view name_;
  std::vector<std::string_view> modifiers_;
};

}  // namespace opconform::ptx
