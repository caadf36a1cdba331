#pragma once

#include <map>

#include "reference/composition/composition.hpp"
#include "reference/composition/value.hpp"

namespace opconform {

/// The error that a compiler may add by regrouping linear steps. It may always fold a bias into a
/// sum of products, and a scale into weights or into another scale. Under `reassociate` it may
/// regroup any sums and products.
class Folding {
 public:
  /// Borrows its arguments. `values` holds the tensors by ValueId, as far as the steps have run.
  Folding(const Composition& composition, const Call& call, const std::vector<Value>& values)
      : composition_(composition), call_(call), values_(values) {}

  /// Widens the result of a step whose operands are in `values`.
  void widen(const Step& step, const Precision& precision, Value& result);

  /// A gradient that passes through a folded step meets the same rounded constants.
  void widen_cotangent(const Step& step, Tensor& cotangent) const;
  /// A value that is folded into one reader is computed again for its other uses. Each use's
  /// gradient then goes back through a copy of its own, and is rounded there. Returns how many
  /// further copies there may be.
  size_t widen_uses(ValueId id, std::vector<Tensor>& gradients) const;
  /// An operand that was folded away, as the gradient of the step's other operands may see it.
  [[nodiscard]] std::optional<Value> folded_operand(const Step& step, ValueId operand) const;

 private:
  /// A value, seen as a sum of products.
  struct Expansion {
    const Step* step = nullptr;
    /// The operands that are expanded too.
    std::vector<ValueId> through;
    /// How many terms pass through an accumulator.
    int64_t terms = 0;
    bool has_bias = false;
    /// The sum of the terms' magnitudes. It is found on first use.
    std::optional<Tensor> magnitudes;
    /// The relative errors that folding this step adds to a gradient: by copying the steps before
    /// it, and by rounding constants.
    double share_of_copies = 0;
    double share_in_gradients = 0;
  };

  [[nodiscard]] std::optional<Expansion> expand(const Step& step, const Call& signature,
                                                const Value& result) const;
  const Tensor& magnitudes_of(ValueId id);

  const Composition& composition_;
  const Call& call_;
  const std::vector<Value>& values_;
  Precision precision_ = current_arithmetic.precision;
  bool reassociates_ = precision_.relaxations.has(Relaxation::reassociate);
  std::map<ValueId, Expansion> expansions_;
};

}  // namespace opconform
