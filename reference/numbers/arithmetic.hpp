#pragma once

#include <string_view>
#include <vector>

#include "reference/numbers/dtype.hpp"
#include "reference/numbers/relaxation.hpp"

namespace opconform {

/// How many ULPs division and each elementary function may be off. Each such number is called a
/// figure, and comes from a spec.
class UlpFigures {
 public:
  /// Gives a function its slot. Only for static initialisation.
  static size_t enrol(std::string_view function);
  static const std::vector<std::string_view>& functions();

  /// False if no function has this name.
  bool set(std::string_view function, double ulps);
  [[nodiscard]] bool has(size_t slot) const {
    return slot < ulps_.size() && ulps_[slot] != kNoFigure;
  }
  /// Throws std::runtime_error if no spec gave the figure.
  [[nodiscard]] double at(size_t slot) const {
    if (!has(slot)) throw_missing(slot);
    return ulps_[slot];
  }

 private:
  static constexpr double kNoFigure = -1;
  [[noreturn]] static void throw_missing(size_t slot);
  std::vector<double> ulps_;
};

/// The slot of division.
extern const size_t kDivision;

/// What a device is allowed when it computes one op.
struct Precision {
  DType storage = DType::float64;
  const UlpFigures* figures = nullptr;
  /// The op promises a right result wherever that is in range, so no step may overflow.
  bool whole_range = false;
  Relaxations relaxations;
};

/// What one kind of step can lose.
struct StepLoss {
  const FloatFormat* format = nullptr;
  double relative = 0;
  double underflow = 0;
  double overflow_at = 0;  ///< A step that can pass this magnitude may give anything.
};

/// The arithmetic that balls model. It is a thread-local global, so that definitions read like
/// formulas.
struct Arithmetic {
  Precision precision;
  StepLoss step;
  StepLoss sum;
  double function_floor = 0;    ///< Absolute error allowed to any elementary function.
  double reference_ulps = 0;    ///< The reference's own error, where the device is as exact.
  double division_ulps = kNaN;  ///< With the reference's own. NaN if no spec gave the figure.
};

// The default model of thread storage would cost every step a function call's spills.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Arithmetic current_arithmetic;

/// Makes balls on this thread model `precision` until the end of the scope.
class ArithmeticScope {
 public:
  /// With `single_step`, + - and * lose nothing: the op must be correctly rounded.
  explicit ArithmeticScope(const Precision& precision, bool single_step = false);
  ~ArithmeticScope() { current_arithmetic = outer_; }
  ArithmeticScope(const ArithmeticScope&) = delete;
  ArithmeticScope& operator=(const ArithmeticScope&) = delete;

 private:
  Arithmetic outer_ = current_arithmetic;
};

}  // namespace opconform
