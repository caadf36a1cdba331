#pragma once

#include "harness/cases/prepared.hpp"
#include "harness/worker/protocol.hpp"
#include "reports/verdict.hpp"

namespace opconform {

/// One thing that is wrong with a call's outcome.
struct Discrepancy {
  Kind kind = Kind::value;
  /// The element, if it is about one.
  std::optional<Place> place;
  /// Empty for a plain wrong element, of which there may be millions.
  std::string text;
};

using Discrepancies = std::vector<Discrepancy>;

/// A device's reply to one valid call, with its results decoded.
struct Attempt {
  const Subject& subject;
  const PreparedCall& prepared;
  const wire::Reply& reply;
  /// By result index. Without elements where a result is missing or has the wrong dtype.
  std::vector<Tensor> actual;

  /// Borrows all three.
  Attempt(const Subject& subject, const PreparedCall& prepared, const wire::Reply& reply);

  [[nodiscard]] bool has_result(size_t index) const {
    return actual[index].shape != Shape{kDataDependent};
  }
};

/// Every result whose type, and every element whose value, `answer` does not accept.
Discrepancies compare(const Attempt& attempt, const Answer& answer, Relaxations relaxations);

/// As in "out[0, 3] got 1.5, want 1.25 ± 2e-07 for x = 0.2".
std::string describe(const Discrepancy& discrepancy, const Attempt& attempt);

}  // namespace opconform
