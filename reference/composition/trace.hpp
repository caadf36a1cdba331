#pragma once

#include "reference/composition/folding.hpp"
#include "reference/composition/inexact_step.hpp"

namespace opconform {

/// One call of a composition in the current arithmetic, with every value that it passes through.
class Trace {
 public:
  /// Borrows its arguments, and evaluates the steps.
  Trace(const Composition& composition, const Call& call);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  void outputs(Answer& answer) const;
  /// Finds the gradients by going through the steps in reverse.
  void gradients(const std::vector<Tensor>& cotangents, Answer& gradients) const;

 private:
  [[nodiscard]] InexactCall call_of(const Step& step) const;
  /// The step's operands that are random inputs of the call, and that no other operand depends on.
  [[nodiscard]] RandomOperands random_operands_of(const Step& step) const;
  [[nodiscard]] int64_t readers_of(ValueId id) const;
  [[nodiscard]] Precision precision_of(const Step& step, const Call& call) const;
  [[nodiscard]] DType storage_of(DType dtype) const { return in_double_ ? DType::float64 : dtype; }
  /// Widens `tensor` to what the next step may read, which may or may not have been rounded to its
  /// dtype.
  void store(Tensor& tensor) const;
  /// The sum of the gradients that a value gets from each of its uses.
  [[nodiscard]] Tensor total(std::vector<Tensor> terms, const TensorType& type) const;

  const Composition& composition_;
  const Call& call_;
  Precision precision_ = current_arithmetic.precision;
  /// Numeric gradients compute in float64, whatever the tensors' dtypes.
  bool in_double_;
  /// Every tensor by its ValueId, as the steps read it.
  std::vector<Value> values_;
  /// The outputs, before they are stored.
  std::vector<Result> outputs_;
  Folding folding_{composition_, call_, values_};
};

}  // namespace opconform
