#pragma once

#include "harness/data/prepared.hpp"
#include "harness/judge/outcome.hpp"

namespace opconform {

/// The outcome of one call, with its results decoded.
struct DecodedCall {
  const Subject& subject;
  const PreparedCall& prepared;
  const CallOutcome& outcome;
  /// By result index. Without elements where a result is missing or has the wrong dtype.
  std::vector<Tensor> actual;
  /// In a DecodedCase: which call this is, and what a Check is given of them all.
  size_t index = 0;
  std::span<const std::vector<Tensor>* const> case_results;

  /// Borrows all three.
  DecodedCall(const Subject& subject, const PreparedCall& prepared, const CallOutcome& outcome);

  [[nodiscard]] bool has_result(size_t result) const {
    return actual[result].shape != Shape{kDataDependent};
  }
};

/// The calls of a case that a device answered.
class DecodedCase {
 public:
  /// Borrows both.
  DecodedCase(const PreparedCase& prepared, const Execution& execution);
  DecodedCase(const DecodedCase&) = delete;
  DecodedCase& operator=(const DecodedCase&) = delete;

  [[nodiscard]] const std::vector<DecodedCall>& calls() const { return calls_; }

 private:
  std::vector<DecodedCall> calls_;
  std::vector<const std::vector<Tensor>*> results_;
};

}  // namespace opconform
