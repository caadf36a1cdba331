#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

/// A corner that a device cuts on purpose. docs/judging.md says how each widens the bound.
enum class Relaxation : uint8_t {
  flush_subnormals,
  finite_math,
  unsigned_zero,
  approximate_math,
  narrow_intermediates,
  narrow_accumulate,
  matmul_tf32,
  matmul_bf16,
  matmul_int16,
  int64_as_int32,
  stochastic_rounding,
  nondeterministic
};

inline constexpr std::array<std::string_view, 12> kRelaxationNames{
    "flush_subnormals",     "finite_math",       "unsigned_zero",       "approximate_math",
    "narrow_intermediates", "narrow_accumulate", "matmul_tf32",         "matmul_bf16",
    "matmul_int16",         "int64_as_int32",    "stochastic_rounding", "nondeterministic"};

std::optional<Relaxation> relaxation_named(std::string_view name);

class Relaxations {
 public:
  [[nodiscard]] bool has(Relaxation one) const { return (bits_ & bit(one)) != 0; }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  [[nodiscard]] Relaxations with(Relaxation one) const { return from_bits(bits_ | bit(one)); }
  [[nodiscard]] Relaxations with(Relaxations more) const { return from_bits(bits_ | more.bits_); }
  [[nodiscard]] Relaxations without(Relaxation one) const { return from_bits(bits_ & ~bit(one)); }
  [[nodiscard]] std::vector<Relaxation> members() const;
  [[nodiscard]] std::vector<std::string> names() const;
  auto operator<=>(const Relaxations&) const = default;

 private:
  static uint32_t bit(Relaxation one) { return 1U << static_cast<uint32_t>(one); }
  static Relaxations from_bits(uint32_t bits) {
    Relaxations set;
    set.bits_ = bits;
    return set;
  }

  uint32_t bits_ = 0;
};

}  // namespace opconform
