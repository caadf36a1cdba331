// PTX text as words and punctuation.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace opconform::ptx {

// The tokens borrow `text`. An opcode with its modifiers, such as ld.global.f32, is one token.
// Comments are left out, and so are directives that end with their line, such as .version.
std::vector<std::string_view> tokenize(std::string_view text);

bool is_number(std::string_view token);

// Reads tokens in order. What does not fit the grammar is Declined.
class Cursor {
 public:
  explicit Cursor(std::span<const std::string_view> tokens) : rest_(tokens) {}

  bool is_at_end() const { return rest_.empty(); }
  // Empty at the end.
  std::string_view peek() const { return is_at_end() ? "" : rest_.front(); }
  std::string_view next();
  // Moves on only if this token is next.
  bool take(std::string_view token);
  void expect(std::string_view token);
  void skip_past(std::string_view token);
  // The bits of an integer, or of a float in hexadecimal.
  uint64_t number();

 private:
  std::span<const std::string_view> rest_;
};

[[noreturn]] void refuse(std::string_view what);

}  // namespace opconform::ptx
