#pragma once

#include <functional>

#include "harness/modes/explain/shrinking.hpp"

namespace opconform {

/// Many runs in the cell of a failing case, against which the causes of wrong values are tested.
/// Each group of cases is run when it is first needed, which may throw OutOfTime.
class Survey {
 public:
  /// Borrows the first three arguments. `smallest` is the run of the shrunk case.
  Survey(const Case& failing, const Shrunk& shrunk, Prober& prober, Probe smallest)
      : failing_(failing), shrunk_(shrunk), prober_(prober), smallest_(std::move(smallest)) {}

  [[nodiscard]] const Subject& subject() const { return failing_.subject; }
  [[nodiscard]] const Probe& smallest() const { return smallest_; }
  [[nodiscard]] Prober& prober() const { return prober_; }

  /// Runs of the smoke tier, and of the failing case with other values, including the runs that
  /// pass.
  const std::vector<Probe>& probes();

  /// Whether the probe would be no failure, had the device declared `assumed` too.
  [[nodiscard]] bool covers(const Probe& probe, Relaxations assumed) const;
  bool covers_all(Relaxations assumed);
  /// Like covers_all, for long sums of equal values, in which the error of an accumulator piles up.
  bool covers_long_sums(Relaxations assumed);

  /// Whether `assumed` would let zeros pass on ordinary data for which the strict bound does not.
  bool admits_zeros(Relaxations assumed);

 private:
  /// A wrong NaN, infinity or sign of zero says nothing about the cause of wrong finite values.
  [[nodiscard]] bool is_other_finding(const Judgement& judgement) const;

  const Case& failing_;
  const Shrunk& shrunk_;
  Prober& prober_;
  Probe smallest_;
  std::optional<std::vector<Probe>> probes_;
  std::optional<std::vector<Probe>> long_sums_;
  std::optional<std::vector<Probe>> large_;
};

/// The runs of those cases that are valid, and that the device claims.
std::vector<Probe> run_all(std::vector<Case> cases, Prober& prober);

/// Whether every data input of the probe has this pattern of values.
bool has_values(const Probe& probe, std::string_view pattern);

/// A finite element of a result.
struct ComparedElement {
  double got;
  Ball strict;
  /// Its bound under the relaxations that were asked for.
  Ball relaxed;
  const FloatFormat& format;
};

/// Visits the elements of the probe's first call whose value and strict bound are finite.
void for_each_sample(const Probe& probe, Relaxations relaxations,
                     const std::function<void(const ComparedElement&)>& visit);

}  // namespace opconform
