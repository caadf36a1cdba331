#pragma once

#include "reference/op.hpp"

namespace opconform {

/// Names a tensor of a composition: the steps' results in order, and then the call's inputs.
using ValueId = size_t;

/// In place of an optional input that a step is not given.
inline constexpr ValueId kNoValue = SIZE_MAX;

struct Step {
  Op op;
  std::vector<ValueId> inputs;
  std::vector<ValueId> results;
  /// The step's attributes, given the call of the composed op.
  std::function<Attributes(const Call&)> attributes;
  /// The op promises a right result wherever that is in range.
  bool whole_range = false;
  /// The op has no result for some values, as a cast of NaN to an integer has none.
  bool partial = false;
  /// The op is itself made by compose().
  bool composed = false;
};

/// Ops that feed one another. A step reads only inputs and the results of earlier steps.
struct Composition {
  std::vector<Step> steps;
  ValueId first_input = 0;
  /// Stands for itself and all inputs that follow it.
  ValueId variadic_input = kNoValue;
  /// An input may be among them.
  std::vector<ValueId> outputs;
  /// A compiler sees the steps, so the bounds allow for what composition/folding.hpp describes.
  bool may_be_folded = false;

  /// What a step reads in a call of the composed op, with kNoValue for each absent input.
  [[nodiscard]] std::vector<ValueId> operands(const Step& step, const Call& call) const;
  /// The type of every result. Throws InvalidStep.
  [[nodiscard]] OutputTypes result_types(const Call& call) const;

  /// The call of one step. `tensor_of` gives the tensor of a ValueId.
  template <class TensorOf>
  [[nodiscard]] Call step_call(const Step& step, const Call& call, TensorOf&& tensor_of) const {
    Call made{.attributes = step.attributes(call)};
    for (const ValueId id : operands(step, call)) {
      made.inputs.emplace_back();
      if (id != kNoValue) made.inputs.back() = tensor_of(id);
    }
    return made;
  }

  /// The call of one step, with no elements in its inputs.
  [[nodiscard]] Call step_signature(const Step& step, const Call& call,
                                    const OutputTypes& results) const;
};

/// One step refuses what the call, or the steps before it, give it.
class InvalidStep : public InvalidCall {
 public:
  InvalidStep(size_t step, const std::string& cause) : InvalidCall(cause), step(step) {}

  size_t step;
};

/// An op whose bounds hold whether or not a device rounds to the storage type between the steps,
/// forward and backward.
Op compose(std::string name, Composition composition);

}  // namespace opconform
