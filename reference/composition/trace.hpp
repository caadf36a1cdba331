#pragma once

#include "reference/composition/inexact_step.hpp"

namespace opconform {

/// One call of a composition in the current arithmetic, with every value that it passes through.
class Trace {
 public:
  /// Borrows both, and evaluates the steps.
  Trace(const Composition& composition, const Call& call);

  void outputs(Answer& answer) const;
  /// By reverse accumulation.
  void gradients(const std::vector<Tensor>& cotangents, Answer& gradients) const;

 private:
  [[nodiscard]] InexactCall call_of(const Step& step) const;
  [[nodiscard]] Precision precision_of(const Step& step, const Call& call) const;
  [[nodiscard]] DType storage_of(DType dtype) const { return in_double_ ? DType::float64 : dtype; }
  /// What the next step may read: `tensor`, rounded to its dtype or not.
  void store(Tensor& tensor) const;
  /// The sum of the gradients that a value gets from each of its uses.
  [[nodiscard]] Tensor total(std::vector<Tensor> terms, const TensorType& type) const;

  const Composition& composition_;
  const Call& call_;
  Precision precision_ = current_arithmetic.precision;
  /// Numeric gradients compute in float64, whatever the tensors' dtypes.
  bool in_double_;
  /// By ValueId, as the steps read them.
  std::vector<Value> values_;
  /// The outputs, before they are stored.
  std::vector<Result> outputs_;
};

}  // namespace opconform
