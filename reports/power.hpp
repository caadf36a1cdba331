#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// How many seeded faults the suite catches, and how many sound kernels it wrongly fails.
namespace opconform {

struct FaultOutcome {
  /// What --device takes to get this fault.
  std::string device;
  std::string kind;
  std::string witness;
  /// Only the deep tier is expected to catch it, and that was not run.
  bool is_deferred = false;
  bool by_baseline = false;
  bool by_smoke = false;
  bool by_standard = false;
  bool by_deep = false;

  [[nodiscard]] bool is_caught() const { return by_standard || by_deep; }
};

struct NamedFaultOutcome : FaultOutcome {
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

struct PowerReport {
  uint64_t seed = 0;
  uint64_t fault_seed = 0;
  std::vector<NamedFaultOutcome> named;
  std::vector<FaultOutcome> generic;
  /// Mutations that were drawn but changed no result beyond its bound, as when the op has no sum.
  int64_t draws_without_witness = 0;
  int64_t sound_variants = 0;
  int64_t sound_seeds = 0;
  int64_t sound_cases = 0;
  std::vector<FalseAlarm> false_alarms;
  double seconds = 0;

  /// The targets that it misses.
  [[nodiscard]] std::vector<std::string> shortfalls() const;
};

std::string to_text(const PowerReport& report);
std::string to_json(const PowerReport& report);

}  // namespace opconform
