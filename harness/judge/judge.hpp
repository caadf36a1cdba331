#pragma once

#include "harness/judge/accuracy.hpp"
#include "harness/judge/failure.hpp"
#include "harness/judge/known_failure.hpp"

namespace opconform {

/// The verdict on one execution of a case, and the evidence for it.
struct Judgement {
  Verdict verdict = Verdict::pass;
  /// One failure per kind, the most serious first. If the verdict is `known`, these are the known
  /// ones.
  std::vector<Failure> failures;
  /// The known failures of a case that has new ones too.
  std::vector<Failure> also_known;
  /// Why the case was declined or skipped, or the harness failed.
  std::string reason;
  Relaxations relaxations;
  std::set<const KnownFailure*> known;
  /// False if the case does not show that the values are right, as when a known failure excuses a
  /// crash.
  bool has_verified_values = true;
  /// For each entry of Leniency::recorded that matched, by its digest, the largest errors that it
  /// matched.
  std::map<std::string, ErrorSize> recorded;
  std::string implementation;
  Accuracy accuracy;
  bool has_numeric_gradient = false;
  /// The number of discrepancies, and descriptions of the first Detail::listed of them.
  int64_t discrepancies = 0;
  std::vector<std::pair<Kind, std::string>> listed;

  [[nodiscard]] const std::string& message() const {
    return failures.empty() ? reason : failures.front().message;
  }
};

/// The verdict for a failure of this kind that no known failure covers.
inline Verdict verdict_of(Kind kind) {
  return kind == Kind::crash     ? Verdict::crash
         : kind == Kind::timeout ? Verdict::timeout
                                 : Verdict::fail;
}

/// What a judgement may excuse: relaxations and known failures.
struct Leniency {
  /// The relaxations that the device declares are ignored.
  bool strict = false;
  /// The known failures that concern the case's cell.
  std::vector<const KnownFailure*> known;
  /// Relaxations that are allowed although the device did not declare them, to test a hypothesis.
  Relaxations assumed;
  /// The entries in the file of --record-known that concern the cell. They excuse nothing.
  std::vector<const KnownFailure*> recorded;
};

/// How much a judgement tells of its failures.
struct Detail {
  /// Whether to fill in Failure::footprint. Drafts of known failures need it, but it takes time for
  /// every wrong element.
  bool footprints = true;
  /// How many discrepancies to describe one by one.
  size_t listed = 0;
};

struct JudgedExecution {
  Execution execution;
  Judgement judgement;
};

/// `precedent` is what the same case gave in another mode or on another device. It changes no
/// judgement, but saves comparing the same results again.
Judgement judge(const PreparedCase& prepared, const Execution& execution, const Leniency& leniency,
                Detail detail = {}, const JudgedExecution* precedent = nullptr);

}  // namespace opconform
