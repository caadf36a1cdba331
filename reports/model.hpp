#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

enum class Verdict : uint8_t {
  pass,
  relaxed,
  known,
  fail,
  crash,
  timeout,
  unsupported,
  unconstrained,
  skipped,
  error
};

inline constexpr std::array<std::string_view, 10> kVerdictNames{
    "pass",    "relaxed",     "known",         "fail",    "crash",
    "timeout", "unsupported", "unconstrained", "skipped", "error"};

/// What went wrong. A case that shows several kinds is filed under the first.
enum class Kind : uint8_t {
  crash,
  timeout,
  shape,
  dtype,
  out_of_bounds,
  input_modified,
  device_error,
  accepted_invalid,
  unwritten,
  value,
  special_value,
  nondeterministic
};

inline constexpr std::array<std::string_view, 12> kKindNames{
    "crash",        "timeout",          "shape",     "dtype", "out_of_bounds", "input_modified",
    "device_error", "accepted_invalid", "unwritten", "value", "special_value", "nondeterministic"};

inline std::string name_of(Verdict verdict) {
  return std::string(kVerdictNames[static_cast<size_t>(verdict)]);
}
inline std::string name_of(Kind kind) { return std::string(kKindNames[static_cast<size_t>(kind)]); }

inline bool is_failure(Verdict verdict) {
  return verdict == Verdict::fail || verdict == Verdict::crash || verdict == Verdict::timeout;
}

/// The device's result was held against the reference, and conforms.
inline bool conforms(Verdict verdict) { return verdict <= Verdict::known; }

class Counts {
 public:
  int64_t& operator[](Verdict verdict) { return counts_[static_cast<size_t>(verdict)]; }
  int64_t operator[](Verdict verdict) const { return counts_[static_cast<size_t>(verdict)]; }
  Counts& operator+=(const Counts& more);

  [[nodiscard]] int64_t total() const;
  [[nodiscard]] int64_t failures() const;
  /// As in "120 pass, 3 known", without the verdicts that did not occur.
  [[nodiscard]] std::string summary() const;

 private:
  std::array<int64_t, kVerdictNames.size()> counts_{};
};

struct CellKey {
  std::string device;
  std::string op;
  std::string dtype;
  std::string direction;
  std::string mode;

  auto operator<=>(const CellKey&) const = default;
};

/// The one word that sums up a cell, from best to worst.
enum class Status : uint8_t { verified, relaxed, known, declined, unverified, failing };

inline constexpr std::array<std::string_view, 6> kStatusNames{"verified", "relaxed",    "known",
                                                              "declined", "unverified", "failing"};

struct Cell : CellKey {
  Counts counts;
  /// The invalid calls among them, and those that were rightly refused.
  int64_t invalid_calls = 0;
  int64_t refused_calls = 0;
  std::map<std::string, int64_t> implementations;
  /// How many cases needed each relaxation, and how many were declined for each reason.
  std::map<std::string, int64_t> relaxations;
  std::map<std::string, int64_t> declined;
  int64_t numeric_gradient_cases = 0;
  std::set<std::string> checks_off;
  double worst_ulp = 0;
  /// The largest error as a share of the strict bound.
  double bound_used = 0;

  /// Refusing invalid calls verifies nothing, unless those are all that the run selected.
  [[nodiscard]] bool is_verified() const;
  [[nodiscard]] Status status() const;
};

/// The cases of one cell that went wrong in one way, and the smallest of them.
struct Finding : CellKey {
  /// A failure, or `known`, or `error`.
  Verdict verdict = Verdict::fail;
  Kind kind = Kind::value;
  int64_t cases = 0;
  std::string case_id;
  std::string message;
  std::string diagnosis;
  std::string replay;
  /// What the plugin printed during the case.
  std::string output;
  /// A failing case of several calls, for when `case_id` turns out to need an earlier call.
  std::string sequence_id;

  /// The harness's own errors have none of the kinds.
  [[nodiscard]] std::string kind_name() const {
    return verdict == Verdict::error ? "harness_error" : name_of(kind);
  }
};

struct DeviceReport {
  std::string name;
  bool available = false;
  /// Why it is unavailable or was lost.
  std::string reason;
  /// It was asked for by name.
  bool requested = false;
  bool lost = false;
  std::string version;
  std::string libraries;
  std::string instruction_set;
  std::vector<std::string> relaxations;
  /// A message for each selected op that it claims and no spec describes.
  std::vector<std::string> unknown_claims;
};

struct KnownFailureReport {
  std::string file;
  std::string op;
  std::string reason;
  int64_t cases = 0;
  /// "matched", "stale", "expired" or "not run".
  std::string status;
};

struct OpReport {
  std::string name;
  std::string family;
  std::vector<std::string> dtypes;
};

struct RunReport {
  std::string opconform_version;
  uint64_t seed = 0;
  std::string tier;
  bool strict = false;
  bool complete = true;
  double seconds = 0;
  /// Built-in specs that a user's replaced.
  std::vector<std::string> replaced_specs;
};

struct Report {
  RunReport run;
  std::vector<DeviceReport> devices;
  /// The ops that the run selected, whether or not any device claims them.
  std::vector<OpReport> ops;
  std::vector<Cell> cells;
  /// Worst first.
  std::vector<Finding> findings;
  std::vector<KnownFailureReport> known_failures;

  /// Of one device, or of all if `device` is empty.
  [[nodiscard]] Counts totals(std::string_view device = "") const;
};

/// One line of the journal.
struct CaseRecord {
  const CellKey& cell;
  std::string_view id;
  Verdict verdict = Verdict::pass;
  std::vector<Kind> kinds;
  std::string message;
  std::string_view implementation;
  std::vector<std::string> relaxations;
  bool numeric_gradient = false;
  std::string_view output;
};

}  // namespace opconform
