#pragma once

#include "reports/model.hpp"

/// Whether a device runs a model correctly, and what it must implement next.
namespace opconform {

inline constexpr std::array<std::string_view, 6> kCallStatusNames{
    "verified", "relaxed", "known", "failing", "not_claimed", "not_judged"};

struct Amount {
  int64_t calls = 0;
  double arithmetic = 0;
};

/// The calls of one op, dtype and direction that stand in the way for one reason.
struct Obstacle {
  /// "failing", "not_claimed" or "not_judged".
  std::string status;
  /// As in "attention float16 forward", or the framework's name if the call has no op.
  std::string subject;
  Amount amount;
  /// The case of the most frequent of them, and why it was not judged.
  std::string case_id;
  std::string reason;
  std::set<std::string> modules;
};

struct WorkloadAnswer {
  std::string device;
  /// By each of kCallStatusNames.
  std::map<std::string, Amount> amounts;
  /// The status of each of the workload's calls.
  std::vector<std::string> statuses;
  /// Failing first, then not claimed, then not judged. Within each, the largest share comes first.
  std::vector<Obstacle> next;

  [[nodiscard]] Amount total() const;
};

WorkloadAnswer answer_for(const Report& report, const WorkloadReport& workload,
                          const std::string& device);
/// One for each device that ran the workload.
std::vector<WorkloadAnswer> answers_for(const Report& report, const WorkloadReport& workload);

/// Why a device does not run a workload, or cannot be said to.
struct Shortfall {
  std::string workload;
  bool fails = false;
  std::string text;
};

/// Calls that are not claimed or not judged. Failed cases speak for themselves.
std::vector<Shortfall> shortfalls_of(const Report& report, const std::string& device);

/// As in "99.3%". Only all is 100%, and only nothing is 0%.
std::string share_text(double part, double whole);

/// The first few, and how many more there are.
std::string modules_text(const std::set<std::string>& modules);

/// For a terminal: each answer's shares and its worst obstacles.
std::string answers_text(const Report& report);

}  // namespace opconform
