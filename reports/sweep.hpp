#pragma once

#include "reports/conclusion.hpp"
#include "text/files.hpp"

namespace opconform {

/// One input of a sweep, with the device's result and the true one.
struct SweptInput {
  std::string x;
  std::string got;
  std::string want;
  std::string case_id;
  std::string replay;
};

/// The inputs that went wrong in one way, and the first of them.
struct SweepFailure {
  Verdict verdict = Verdict::fail;
  std::string kind;
  int64_t inputs = 0;
  std::string message;
  std::string case_id;
  std::string replay;
  /// The index of the block that holds the first.
  int64_t block = 0;
};

struct Binade {
  int64_t inputs = 0;
  /// The inputs whose error is beyond the strict bound.
  int64_t wrong = 0;
  ErrorBin worst;
};

/// What one cell gave for every input, or some of them. Its counts are of inputs.
struct Sweep : CellKey {
  std::string attributes;
  /// A digest of the plugin's file.
  std::string build;
  /// The dtype is too wide to try every input.
  bool is_sampled = false;
  Counts counts;
  /// The known inputs whose calls verified no values.
  int64_t known_unverified = 0;
  std::set<std::string> implementations;
  double worst_ulp = 0;
  SweptInput worst;
  double bound_used = 0;
  std::vector<SweepFailure> failures;
  std::vector<std::pair<SweptInput, Verdict>> specials;
  /// By sign and exponent.
  std::map<std::pair<bool, int>, Binade> binades;

  /// The sum does not depend on the order of the parts.
  void add(const Sweep& part);
};

struct SweepReport {
  /// Its problems also name the devices that could not be swept.
  RunReport run;
  std::vector<Sweep> sweeps;
};

Conclusion conclude(const SweepReport& report);

std::string to_json(const SweepReport& report);
std::string to_text(const SweepReport& report);
/// sweep.json and sweep.html.
Files sweep_files(const SweepReport& report);

}  // namespace opconform
