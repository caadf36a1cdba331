#pragma once

#include <functional>
#include <span>
#include <utility>

#include "harness/judge/judge.hpp"

namespace opconform {

// The one loop: prepare cases, execute them on each target, judge what came back, and tell an
// observer. Each command is a source of cases and an observer.

/// Something that executes cases: a device in one mode, or results that were computed elsewhere. It
/// also says how they are judged.
class Target {
 public:
  virtual ~Target() = default;

  [[nodiscard]] virtual bool takes(const Case& test) const = 0;
  /// Returns an execution for each case. `takes` must be true of all of them.
  [[nodiscard]] virtual std::vector<Execution> execute(
      const std::vector<const PreparedCase*>& cases) const = 0;

  /// Makes the next case meet a device that has run nothing yet.
  virtual void start_afresh() const {}
  /// It can run no more cases.
  [[nodiscard]] virtual bool is_lost() const { return false; }

  Leniency leniency;
  Detail detail;
  /// Whether the replay of a failure is worth a fresh worker.
  bool replays_afresh = true;
};

using Targets = std::vector<const Target*>;

template <class Items>
Targets pointers_to(const Items& targets) {
  Targets pointers;
  for (const Target& target : targets) pointers.push_back(&target);
  return pointers;
}

/// One case that a target has executed, as an observer gets it. It is valid only during the
/// observer's call.
class CaseRun {
 public:
  /// Borrows its arguments.
  CaseRun(const PreparedCase& prepared, const Execution& execution, const Target& target,
          size_t target_index, const JudgedExecution* precedent)
      : prepared(prepared),
        execution(execution),
        target_index(target_index),
        target_(target),
        precedent_(precedent) {}

  /// The case is judged on first use, since some observers can tell more cheaply that all is well.
  [[nodiscard]] const Judgement& judgement() const;
  /// Moves the judgement out. Empty if judgement() was never called.
  std::optional<Judgement> take_judgement() { return std::exchange(judgement_, std::nullopt); }

  const PreparedCase& prepared;
  const Execution& execution;
  /// The target's index among those that the loop was given.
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

/// Like run_prepared, but first prepares each case that some target takes. All are in memory
/// together, so give it one chunk at a time. Throws Interrupted.
void run_chunk(std::vector<Case> cases, uint64_t seed, const Targets& targets,
               const Observer& observe);

/// Runs and judges one case. Empty if the target does not take it.
std::optional<JudgedExecution> run_one(const PreparedCase& prepared, const Target& target);

}  // namespace opconform
