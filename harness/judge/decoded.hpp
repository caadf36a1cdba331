#pragma once

#include "harness/data/prepared.hpp"
#include "harness/judge/outcome.hpp"

namespace opconform {

/// The outcome of one call, with its results decoded.
struct DecodedCall {
  const Subject& subject;
  const PreparedCall& prepared;
  const CallOutcome& outcome;
  /// The device's results, by index. One has no elements if it is missing or has the wrong dtype.
  std::vector<Tensor> actual;
  /// In a DecodedCase, the index of this call, and the results of all calls for a Check to read.
  size_t index = 0;
  std::span<const std::vector<Tensor>* const> case_results;
  std::span<const Call* const> case_arguments;
  /// CallOutcome::forward_results. Empty unless they all have the right types.
  std::vector<Tensor> forward;

  /// Borrows its arguments.
  DecodedCall(const Subject& subject, const PreparedCall& prepared, const CallOutcome& outcome);

  /// The shape of a result, and the position of an element, as the device gave them. They differ
  /// from those in `actual` if that holds only a part of the result.
  [[nodiscard]] const Shape& whole_shape(size_t result) const {
    const ReturnedTensor& returned = *outcome.results[result];
    return returned.origins.empty() ? actual[result].shape : returned.whole_shape;
  }
  [[nodiscard]] int64_t whole_position(Place place) const {
    const IndexMap& origins = outcome.results[place.result]->origins;
    return origins.empty() ? place.position : origins[place.position];
  }

  /// Both components of a complex element have the same one.
  [[nodiscard]] int64_t whole_element(Place place) const {
    return whole_position(place) / components_of(actual[place.result].dtype);
  }
  [[nodiscard]] bool has_result(size_t result) const {
    return actual[result].shape != Shape{kDataDependent};
  }
};

/// The calls of a case that a device answered.
class DecodedCase {
 public:
  /// Borrows its arguments.
  DecodedCase(const PreparedCase& prepared, const Execution& execution);
  DecodedCase(const DecodedCase&) = delete;
  DecodedCase& operator=(const DecodedCase&) = delete;

  [[nodiscard]] const std::vector<DecodedCall>& calls() const { return calls_; }

 private:
  std::vector<DecodedCall> calls_;
  std::vector<const std::vector<Tensor>*> results_;
  std::vector<const Call*> arguments_;
};

}  // namespace opconform
