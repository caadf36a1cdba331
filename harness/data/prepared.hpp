#pragma once

#include "harness/data/repetition.hpp"

namespace opconform {

/// A call with its data and its strict answer, which is the one without relaxations. Every device
/// that runs the call shares it.
struct PreparedCall {
  Call call;
  std::vector<Tensor> cotangents;
  Answer answer;

  std::vector<std::optional<StoredTensor>> stored_inputs;
  std::vector<std::optional<StoredTensor>> stored_outputs;
  std::vector<std::optional<StoredTensor>> stored_cotangents;
  /// For each result that the device must write, what it holds beforehand: never a right answer.
  std::vector<std::optional<StoredTensor>> poison;

  /// Set for a large call of which all the above holds only the distinct slices.
  std::optional<Repetition> repetition;

  /// A numeric gradient was computed and compared.
  bool has_numeric_gradient = false;
  /// False if the bounds would accept all zeros although the answer is not zero.
  bool constrains = true;

  /// The shape of a result as a device gives it.
  [[nodiscard]] const Shape& whole_shape(Direction direction, size_t result) const {
    return repetition ? repetition->of_result(direction, result).shape
                      : answer.results[result].shape;
  }

  /// Whether a check of the answer `source` can run: the device writes every element that it reads,
  /// and none of them is unconstrained.
  [[nodiscard]] bool applies(const Check& check, const Answer& source) const;
};

/// A case that is ready to run and to be judged.
struct PreparedCase {
  Case test;
  std::vector<PreparedCall> calls;
  /// The harness's own failure, if the case could not be prepared.
  std::string error;
  /// Why the case is too large to run here. It then has no calls.
  std::string skipped;
  /// For the gradient of a random op: the same calls forward, which show what a device draws.
  std::shared_ptr<const PreparedCase> forward;
};

PreparedCase prepare(Case test, uint64_t seed);

/// Prepares a forward case of one call and one input, with `input` in place of the data that the
/// case describes.
PreparedCase prepare_with(Case test, Call call, StoredTensor input);

/// A forward call whose results are computed elsewhere, and so start with no poison.
PreparedCall prepare_unpoisoned(const Subject& subject, Call call);

/// The outputs, or the gradients, of a call under some relaxations.
Answer answer_for(const Subject& subject, const Call& call, const std::vector<Tensor>& cotangents,
                  Relaxations relaxations);

/// As in "out", "indices" or "grad x".
std::string result_name(const Subject& subject, size_t result);

}  // namespace opconform
