#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

/// A departure from strict arithmetic that a device declares. docs/judging.md says how each widens
/// the bound.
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
  nondeterministic,
  narrow_probabilities,
  fast_convolution,
  float8_accumulate,
  quantized_activations,
  reassociate,
  /// Stands for the figures that a device declares. It cannot be named in a list.
  declared_accuracy
};

/// The relaxations that a list can name, in the order of the enum.
inline constexpr std::array<std::string_view, 17> kRelaxationNames{
    "flush_subnormals",     "finite_math",       "unsigned_zero",       "approximate_math",
    "narrow_intermediates", "narrow_accumulate", "matmul_tf32",         "matmul_bf16",
    "matmul_int16",         "int64_as_int32",    "stochastic_rounding", "nondeterministic",
    "narrow_probabilities", "fast_convolution",  "float8_accumulate",   "quantized_activations",
    "reassociate"};

std::optional<Relaxation> relaxation_named(std::string_view name);

enum class FigureKind : uint8_t { ulp, absolute };

/// The keyword that declares it.
inline std::string name_of(FigureKind kind) {
  return kind == FigureKind::ulp ? "ulp" : "absolute_error";
}

/// How far off a device says that one of its functions can be.
struct DeclaredFigure {
  std::string function;
  FigureKind kind = FigureKind::ulp;
  double figure = 0;

  auto operator<=>(const DeclaredFigure&) const = default;
};

class DeclaredAccuracy;

/// A set of relaxations, with any accuracy figures that are declared.
class Relaxations {
 public:
  [[nodiscard]] bool has(Relaxation one) const { return (bits_ & bit(one)) != 0; }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  [[nodiscard]] Relaxations with(Relaxation one) const { return of(bits_ | bit(one), accuracy_); }
  /// The union of two sets. Where both declare a figure, the larger holds.
  [[nodiscard]] Relaxations with(Relaxations more) const;
  [[nodiscard]] Relaxations without(Relaxation one) const {
    return of(bits_ & ~bit(one), one == Relaxation::declared_accuracy ? nullptr : accuracy_);
  }
  [[nodiscard]] std::vector<Relaxation> members() const;
  [[nodiscard]] std::vector<std::string> names() const;

  /// Sorted by function and then by kind.
  [[nodiscard]] const std::vector<DeclaredFigure>& figures() const;
  /// Replaces a figure of the same function and kind. Each list of figures is kept until the
  /// program ends, so a search should try round numbers.
  [[nodiscard]] Relaxations with_figure(const DeclaredFigure& figure) const;
  [[nodiscard]] Relaxations without_figure(std::string_view function, FigureKind kind) const;
  /// Null if no figure is declared.
  [[nodiscard]] const DeclaredAccuracy* accuracy() const { return accuracy_; }

  auto operator<=>(const Relaxations&) const = default;

 private:
  static uint32_t bit(Relaxation one) { return 1U << static_cast<uint32_t>(one); }
  static Relaxations of(uint32_t bits, const DeclaredAccuracy* accuracy) {
    const uint32_t declared = bit(Relaxation::declared_accuracy);
    Relaxations set;
    set.bits_ = accuracy == nullptr ? bits & ~declared : bits | declared;
    set.accuracy_ = accuracy;
    return set;
  }

  uint32_t bits_ = 0;
  const DeclaredAccuracy* accuracy_ = nullptr;
};

}  // namespace opconform
