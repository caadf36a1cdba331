#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <tuple>
#include "reports/coverage.hpp"
#include "reports/error_map.hpp"
#include "reports/triage.hpp"
#include "reports/verdict.hpp"
#include "reports/workload.hpp"

namespace opconform {

/// The version of every JSON file written here. Fields may be added without changing it.
inline constexpr int kReportVersion = 1;

struct CellKey {
  std::string device;
  std::string op;
  std::string dtype;
  std::string direction;
  std::string mode;

  auto operator<=>(const CellKey&) const = default;
  /// As in "atan float32 forward eager".
  [[nodiscard]] std::string text() const;
};

/// The one word that sums up a cell, from best to worst.
enum class Status : uint8_t { verified, relaxed, known, partial, declined, unverified, failing };

inline constexpr std::array<std::string_view, 7> kStatusNames{
    "verified", "relaxed", "known", "partial", "declined", "unverified", "failing"};

/// Among inputs from 2^from up to 2^to, the element that used most of its bound. Both figures are
/// in ULPs of the result's dtype.
struct ErrorBin {
  int from = 0;
  int to = 0;
  double error = 0;
  double bound = 0;

  /// By the share of the bound that is used, and then by the error.
  [[nodiscard]] bool is_worse_than(const ErrorBin& other) const {
    const auto severity = [](const ErrorBin& bin) {
      return std::pair(bin.error > 0 ? bin.error / bin.bound : 0, bin.error);
    };
    return severity(*this) > severity(other);
  }
};

/// How many cases of a cell one known failure matched, and the largest share that it may match.
struct KnownShare {
  int64_t cases = 0;
  double ceiling = 1;
  /// Set by apply_gates, since it takes all shards to tell.
  bool is_exceeded = false;
};

/// The accuracy that a device declares for one function.
struct FigureReport {
  std::string function;
  /// "ulp" or "absolute_error".
  std::string unit;
  double declared = 0;
  /// The smallest figure with which all cases pass. 0 if no case needed more than the spec's.
  double measured = 0;
};

/// Keeps the larger measurement of each declaration, in a fixed order.
void add_figure(const FigureReport& figure, std::vector<FigureReport>& figures);

/// The largest case that passed in a cell, and how sharp that pass is.
struct LargestCase {
  /// Empty if none passed.
  std::string case_id;
  int64_t multiply_adds = 0;
  /// In its inputs.
  int64_t elements = 0;
  /// The least relative error of a whole result that would have failed it: 0 if any would have, and
  /// 1 if none below 100% would.
  double error_caught = 0;

  [[nodiscard]] bool is_larger_than(const LargestCase& other) const {
    return std::tie(multiply_adds, elements, case_id) >
           std::tie(other.multiply_adds, other.elements, other.case_id);
  }
};

struct Cell : CellKey {
  Counts counts;
  /// How many of the cases are invalid calls, and how many of those the device refused.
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
  /// How many conforming cases were "scalar", "empty", "strided" and "large".
  std::map<std::string, int64_t> shapes;
  /// By rising magnitude.
  std::vector<ErrorBin> errors;
  Coverage coverage;
  /// The known failures that have a max_share, by their file and index.
  std::map<std::string, KnownShare> known_shares;
  /// The declared figures that its cases needed to pass.
  std::vector<FigureReport> declared_accuracy;
  LargestCase largest;
  /// In a run of workloads: by the case id of each WorkloadCall.
  std::map<std::string, CallResults> calls;

  /// Adds the results of more cases of the same cell.
  void add(const Cell& part);

  /// The cases that the tier and selection chose, whether or not the device's limits let them run.
  [[nodiscard]] int64_t offered() const;
  [[nodiscard]] int64_t passed() const { return counts[Verdict::pass] + counts[Verdict::relaxed]; }
  /// As a share of the cases within the device's limits.
  [[nodiscard]] double share_passed() const;
  /// Some case has shown that the kernel computes the right values. Refused invalid calls and
  /// trivial cases count only if the run selected nothing else.
  [[nodiscard]] bool is_verified() const;
  /// It passed under half of its cases, or none of an ordinary size.
  [[nodiscard]] bool is_partial() const;
  /// A case failed, or a known failure matched more cases than it may.
  [[nodiscard]] bool is_failing() const;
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
  /// The smallest case as generated, before it was shrunk, and the size of its inputs.
  std::string origin_id;
  int64_t origin_elements = 0;
  ErrorMap map;
  /// In a run of workloads: where the model makes the calls that went wrong.
  std::set<std::string> modules;
  WorstCase worst;
  /// Declarations of which any one would clear all these cases.
  std::set<std::string> cleared_by;
  /// If the case is a graph: its inputs, steps and outputs, a line each.
  std::vector<std::string> graph;

  /// An error in the harness itself has no Kind.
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
  /// A digest of the plugin's file.
  std::string build;
  /// The dtypes that it claims, selected or not, by op, direction and mode.
  std::map<std::string, std::map<std::string, std::map<std::string, std::vector<std::string>>>>
      claims;
  /// It is unavailable because it died or raised an error, and not for lack of hardware.
  bool failed_to_load = false;
  /// As declared. The measurements are in the cells.
  std::vector<FigureReport> declared_accuracy;
};

struct KnownFailureReport {
  std::string file;
  std::string op;
  std::string reason;
  int64_t cases = 0;
  /// "matched", "stale", "expired", "todo" or "not run". "unmatched" until all shards are in.
  std::string status;
  /// Its index in the file, and the device beside which the file is shipped, if any.
  int64_t entry = 0;
  std::string device;
  /// The address of a page on which the library describes this behaviour. Empty for a bug.
  std::string documented;
};

struct OpReport {
  std::string name;
  std::string family;
  std::vector<std::string> dtypes;
  /// The dtypes in which it has a gradient.
  std::vector<std::string> backward;
};

/// Glob patterns, by key. A key that is absent allows anything.
using Patterns = std::map<std::string, std::vector<std::string>>;

inline constexpr int64_t kMostShards = 10'000;

/// The part of a run that a report holds.
struct Shards {
  int64_t count = 1;
  std::set<int64_t> indices;
  /// A digest of how the cases were divided among the shards.
  std::string plan;
};

struct RunReport {
  std::string opconform_version;
  uint64_t seed = 0;
  std::string tier;
  bool strict = false;
  bool complete = true;
  double seconds = 0;
  /// The built-in specs that the user's specs replaced.
  std::vector<std::string> replaced_specs;
  /// The options that narrowed the run, by name.
  Patterns selection;
  /// Digests of the specs and of the known failures.
  std::string specs;
  std::string known;
  /// Empty for a whole run.
  std::optional<Shards> shards;
  /// Why the reports that were merged into this one do not make a whole.
  std::vector<std::string> problems;
  /// The cells that must be verified, as patterns for "device", "op", "dtype", "direction" and
  /// "mode". An entry may also have "min_share", the share of its cases that each cell must pass.
  std::vector<Patterns> requirements;
};

/// The cases that a budget gave one cell.
struct CellCases : CellKey {
  /// How many it would have had without a budget. 0 if there was no time to list them.
  int64_t in_tier = 0;
  /// Which ran, in a short code, by the tier that they were listed in.
  std::map<std::string, std::string> ran;
};

struct BudgetReport {
  /// A command that runs the same cases again. A merged report has one for each part.
  std::vector<std::string> replays;
  std::vector<CellCases> cells;

  [[nodiscard]] bool is_given() const { return !replays.empty(); }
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
  /// Every op that has a spec.
  std::vector<OpReport> catalogue;
  /// Required, but not verified. The mode is empty where any would do.
  std::vector<CellKey> missing;
  std::vector<WorkloadReport> workloads;
  BudgetReport budget;
  /// Its journal has the cases that simply passed too.
  bool has_whole_journal = true;

  /// Of one device, or of all if `device` is empty.
  [[nodiscard]] Counts totals(std::string_view device = "") const;
};

}  // namespace opconform
