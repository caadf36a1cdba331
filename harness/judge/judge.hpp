#pragma once

#include "harness/judge/accuracy.hpp"
#include "harness/judge/failure.hpp"
#include "harness/judge/known_failure.hpp"

namespace opconform {

struct Judgement {
  Verdict verdict = Verdict::pass;
  /// One per kind, the gravest first. For a `known` case, the known ones.
  std::vector<Failure> failures;
  /// The known failures of a case that has new ones too.
  std::vector<Failure> also_known;
  /// Why the case was declined or skipped, or the harness failed.
  std::string reason;
  Relaxations relaxations;
  std::set<const KnownFailure*> known;
  /// False if a known failure excused what leaves the case's values unverified.
  bool has_verified_values = true;
  /// The largest errors that each recorded entry matched, by its digest.
  std::map<std::string, ErrorSize> recorded;
  std::string implementation;
  Accuracy accuracy;
  bool has_numeric_gradient = false;
  /// How many discrepancies there are, and as many of them described as Detail asks for.
  int64_t discrepancies = 0;
  std::vector<std::pair<Kind, std::string>> listed;

  [[nodiscard]] const std::string& message() const {
    return failures.empty() ? reason : failures.front().message;
  }
};

/// Of a failure that is not known.
inline Verdict verdict_of(Kind kind) {
  return kind == Kind::crash     ? Verdict::crash
         : kind == Kind::timeout ? Verdict::timeout
                                 : Verdict::fail;
}

struct Leniency {
  /// Relaxations are ignored.
  bool strict = false;
  /// Those that concern the case's cell.
  std::vector<const KnownFailure*> known;
  /// Allowed although the device did not declare them, to test a hypothesis.
  Relaxations assumed;
  /// Those in the file of --record-known that concern the cell.
  std::vector<const KnownFailure*> recorded;
};

/// How much a judgement tells of its failures.
struct Detail {
  /// Drafts of known failures need them, and they take time for every wrong element.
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
