#pragma once

#include <functional>
#include <span>
#include <utility>

#include "harness/judge/judge.hpp"

namespace opconform {

// The one loop: prepare cases, execute them on each target, judge what came back, and tell an
// observer. Each command is a source of cases and an observer.

/// Where cases go: a device in one mode, or results that were computed elsewhere.
class Target {
 public:
  virtual ~Target() = default;

  [[nodiscard]] virtual bool takes(const Case& test) const = 0;
  /// An execution for each of these cases, all of which it takes.
  [[nodiscard]] virtual std::vector<Execution> execute(
      const std::vector<const PreparedCase*>& cases) const = 0;

  /// Makes the next case meet a device that has run nothing yet.
  virtual void start_afresh() const {}
  /// It can run no more cases.
  [[nodiscard]] virtual bool is_lost() const { return false; }

  Leniency leniency;
  Detail detail;
};

using Targets = std::vector<const Target*>;

template <class Items>
Targets pointers_to(const Items& targets) {
  Targets pointers;
  for (const Target& target : targets) pointers.push_back(&target);
  return pointers;
}

/// One case on one target. It lasts only while the observer has it.
class CaseRun {
 public:
  /// Borrows all that it is given.
  CaseRun(const PreparedCase& prepared, const Execution& execution, const Target& target,
          size_t target_index, const JudgedExecution* precedent)
      : prepared(prepared),
        execution(execution),
        target_index(target_index),
        target_(target),
        precedent_(precedent) {}

  /// Made when first asked for, since some observers can tell more cheaply that all is well.
  [[nodiscard]] const Judgement& judgement() const;
  /// Empty if nobody asked for it.
  std::optional<Judgement> take_judgement() { return std::exchange(judgement_, std::nullopt); }

  const PreparedCase& prepared;
  const Execution& execution;
  /// Among the targets that the loop was given.
  const size_t target_index;

 private:
  const Target& target_;
  const JudgedExecution* precedent_;
  mutable std::optional<Judgement> judgement_;
};

using Observer = std::function<void(const CaseRun&)>;

/// Runs each target's cases in order, one target after the other.
void run_prepared(std::span<const PreparedCase> cases, const Targets& targets,
                  const Observer& observe);

/// The same, after preparing once each case that some target takes. All are in memory together, so
/// give it one chunk at a time. Throws Interrupted.
void run_chunk(std::vector<Case> cases, uint64_t seed, const Targets& targets,
               const Observer& observe);

/// Empty if the target does not take the case.
std::optional<JudgedExecution> run_one(const PreparedCase& prepared, const Target& target);

}  // namespace opconform
