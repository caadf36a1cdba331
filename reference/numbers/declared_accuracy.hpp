#pragma once

#include "reference/numbers/ball.hpp"

namespace opconform {

/// The accuracy figures that a device declares for its functions. There is one object for each list
/// of figures, and it lives as long as the program, so that `Relaxations` can be copied and
/// compared by its address.
class DeclaredAccuracy {
 public:
  struct Figures {
    std::optional<double> ulp;
    double absolute = 0;
  };

  /// Null for an empty list. Throws std::invalid_argument for an unknown function.
  static const DeclaredAccuracy* of(std::vector<DeclaredFigure> list);

  [[nodiscard]] const std::vector<DeclaredFigure>& list() const { return list_; }
  /// `slot` is a position in declarable_functions().
  [[nodiscard]] const Figures& at(size_t slot) const { return by_slot_[slot]; }

 private:
  explicit DeclaredAccuracy(std::vector<DeclaredFigure> list);

  std::vector<DeclaredFigure> list_;
  std::vector<Figures> by_slot_;
};

/// The functions that have a figure in a spec, in the order of their slots, and then the
/// activations.
const std::vector<std::string>& declarable_functions();

/// Whether a device declares less than a spec allows. A result inside the strict bound can then
/// still be wrong.
bool declares_tighter(Relaxations relaxations, const UlpFigures& of_spec);

/// Drops those figures.
Relaxations without_tighter(Relaxations relaxations, const UlpFigures& of_spec);

/// The largest error that a declared figure can allow, absolutely or as a share of the result. A
/// function that is off by more is wrong.
inline constexpr double kLargestDeclaredError = 0x1p-4;

inline double allowed_ulps(double declared, DType storage) {
  if (!is_float(storage)) return declared;
  return std::min(declared, kLargestDeclaredError / format_of(compute_type(storage)).epsilon);
}

/// The ULP figure of a function: the one that the device declares, or else the spec's.
inline double ulp_figure(const Precision& precision, size_t slot) {
  const DeclaredAccuracy* declared = precision.relaxations.accuracy();
  const std::optional<double> own = declared == nullptr ? std::nullopt : declared->at(slot).ulp;
  return own ? allowed_ulps(*own, precision.storage) : precision.figures->at(slot);
}

/// The absolute error that the device declares for a function, or 0.
inline double absolute_figure(const Precision& precision, size_t slot) {
  const DeclaredAccuracy* declared = precision.relaxations.accuracy();
  return declared == nullptr ? 0 : declared->at(slot).absolute;
}

/// A function whose bound follows from its formula, but which a device may compute in one step,
/// such as a look-up in a table.
enum class Activation : uint8_t { sigmoid, silu, softplus, log_sigmoid, gelu, mish, elu, selu };

/// Widens `y`, the formula's result at `x`, to the figures that the device declares.
Ball as_declared(Activation activation, Ball x, Ball y);

}  // namespace opconform
