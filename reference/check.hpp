#pragma once

#include <functional>
#include <span>

#include "reference/call.hpp"

namespace opconform {

/// An element of one of an op's results.
struct Place {
  size_t result = 0;
  int64_t position = 0;
  auto operator<=>(const Place&) const = default;
};

/// What a device returned for a case, as one of the case's calls sees it.
struct CaseResults {
  /// The results of that call. Their dtypes and shapes are the right ones.
  const std::vector<Tensor>& own;
  /// The results of every call in order, that one included. Null for a call that gave no results of
  /// the right types.
  std::span<const std::vector<Tensor>* const> calls;
  /// The arguments of every call in order, and which of them that call is.
  std::span<const Call* const> arguments;
  size_t index = 0;
  /// For the gradient of a random op: the device's own outputs for the same arguments. Empty if it
  /// gave none of the right types.
  std::span<const Tensor> forward;
};

struct Violation {
  /// The element at fault, among the call's own results.
  Place place;
  /// The message that follows the element's name, as in "got index 7, which is repeated".
  std::string what;
};

struct CheckResult {
  std::vector<Violation> violations;
  /// The largest error as a share of what the check allows, so that above 1 is a violation. Zero
  /// if the check is exact.
  double margin = 0;
};

/// A condition on a case's results that no bound on single elements can express, such as that tied
/// gradients add up to their cotangent.
struct Check {
  /// The check applies only if a device returned all these, and none of them is unconstrained.
  std::vector<Place> members;
  /// It refuses a result of zeros, so passing it proves something whatever the bounds allow.
  bool constrains = true;
  /// It is about the size of many errors, and does not choose among several right answers.
  bool is_aggregate = false;
  std::function<CheckResult(const CaseResults&)> run;
};

}  // namespace opconform
