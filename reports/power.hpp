#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// How many seeded faults the suite catches, and how many sound kernels it wrongly fails.
namespace opconform {

struct FaultOutcome {
  /// What --device takes to get this fault.
  std::string device;
  std::string kind;
  std::string witness;
  bool witness_works = true;
  /// The fault changes the witness's result, but the suite's bounds allow that.
  bool is_inside_bounds = false;
  /// The fault has a trigger, and no case meets it.
  bool is_unmet = false;
  /// Only the deep tier is expected to catch it, and that was not run.
  bool is_deferred = false;
  bool by_baseline = false;
  bool by_smoke = false;
  bool by_standard = false;
  bool by_deep = false;
  /// Of the standard tier's calls, after which --budget has caught it. Empty if it is over a
  /// quarter.
  std::optional<double> share_of_calls;

  [[nodiscard]] bool is_caught() const { return by_standard || by_deep; }
};

struct NamedFaultOutcome : FaultOutcome {
  /// The address of the public report that it models, or empty.
  std::string source;
  std::string shrunk_case;
  /// Elements of the inputs of the largest call.
  int64_t shrunk_size = 0;
  int64_t witness_size = 0;
  std::string diagnosis;
  /// Empty if the fault fits no hypothesis.
  std::string expected_hypothesis;
  bool got_expected = false;
  std::vector<std::string> false_hypotheses;
};

struct FalseAlarm {
  std::string device;
  uint64_t seed = 0;
  std::string case_id;
  std::string message;
};

struct UnmetTrigger {
  std::string trigger;
  /// The model's call that it was drawn from, written as a case id.
  std::string call;
};

/// How many random triggers the cases of one cell meet.
struct TriggerCoverage {
  std::string family;
  std::string op;
  std::string dtype;
  std::string direction;
  int64_t drawn = 0;
  int64_t met = 0;
  /// The first few.
  std::vector<UnmetTrigger> unmet;
};

struct PowerReport {
  uint64_t seed = 0;
  uint64_t fault_seed = 0;
  /// The one whose cases were searched for the triggers.
  std::string tier;
  std::vector<TriggerCoverage> triggers;
  std::vector<NamedFaultOutcome> named;
  std::vector<FaultOutcome> generic;
  /// Compilers with a wrong rewrite. Their sizes count steps.
  std::vector<NamedFaultOutcome> rewrites;
  /// Mutations that were drawn but for which no witness was found, as when the op has no sum.
  int64_t draws_without_witness = 0;
  int64_t sound_variants = 0;
  int64_t sound_seeds = 0;
  int64_t sound_cases = 0;
  int64_t sound_compilers = 0;
  /// Each ran on all those compilers.
  int64_t sound_graphs = 0;
  int64_t unconstrained_graphs = 0;
  std::vector<FalseAlarm> false_alarms;
  double seconds = 0;

  /// What it shows to be wrong with opconform itself. A fault that survives is not among these.
  [[nodiscard]] std::vector<std::string> shortfalls() const;
  /// The totals of each family's ops, per direction and dtype.
  [[nodiscard]] std::vector<TriggerCoverage> triggers_by_family() const;
};

std::string to_text(const PowerReport& report);
std::string to_json(const PowerReport& report);

}  // namespace opconform
