#include "harness/drafting/probing.hpp"

#include "harness/cases/random.hpp"
#include "harness/input/redaction.hpp"
#include "harness/run/interruption.hpp"
#include "harness/session/batch_runner.hpp"
#include "harness/session/task_queue.hpp"

namespace opconform {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kLeastSeconds = 60;
constexpr double kSecondsPerSecondOfRun = 6;

struct Probe {
  Tier tier;
  /// Most probes are for the cells that went wrong. The others look for the same bug beside them.
  bool takes_whole_ops;
};

/// The most telling come first, in case time runs out. A smoke round is cheap, and shows little.
std::vector<Probe> probes_for(const Selection& selection) {
  const Tier own = selection.tier;
  std::vector<Probe> probes(3, {own, false});
  if (!selection.case_ids.empty()) return {8, {own, false}};
  if (own == Tier::smoke) {
    probes.push_back({Tier::standard, false});
    probes.insert(probes.end(), 8, {own, true});
  } else {
    probes.insert(probes.end(), 3, {Tier::smoke, false});
    probes.insert(probes.end(), 2, {own, true});
  }
  return probes;
}

bool has_new_failures(const Observations& observations) {
  return std::ranges::any_of(observations,
                             [](const auto& cell) { return !kinds_to_draft(cell.second).empty(); });
}

/// Keeps the targets that the probe is for. One that hung would take the time of all the others.
void narrow(Work& work, const Probe& probe, const Observations& observations,
            const std::map<const Device*, std::string>& names) {
  std::erase_if(work.targets, [&](const Target& target) {
    const CellKey cell{names.at(target.device), target.key.op, target.key.dtype,
                       target.key.direction};
    if (const auto own = observations.find(cell); own != observations.end())
      return std::ranges::any_of(own->second, &Observation::hung);
    const auto next = observations.lower_bound({cell.device, cell.op});
    return !probe.takes_whole_ops || next == observations.end() ||
           next->first.device != cell.device || next->first.op != cell.op;
  });
}

/// Nothing if time ran out, since a part of a cell would give wrong shares.
std::optional<std::string> journal_of(Work& work, const Plan& plan, BatchRunner& runner,
                                      Clock::time_point deadline) {
  ChunkOutcome outcome;
  for (Batch& batch : work.batches(plan)) {
    if (Clock::now() > deadline) return std::nullopt;
    runner.run(work, std::move(batch), outcome);
    outcome.tallies.clear();
    ++outcome.index;
  }
  return redacted_lines(std::move(outcome.journal_lines));
}

}  // namespace

bool Probing::extend(Observations& observations, const Report& report) const {
  const Clock::time_point deadline =
      Clock::now() + std::chrono::ceil<std::chrono::seconds>(std::chrono::duration<double>(
                         std::max(kLeastSeconds, kSecondsPerSecondOfRun * report.run.seconds)));
  std::map<const Device*, std::string> names;
  for (size_t i = 0; i < bench.devices().size(); ++i)
    names[bench.devices()[i].get()] = report.devices[i].name;

  std::mutex mutex;
  bool is_whole = true;
  Round round;
  for (const Probe& probe : probes_for(plan.selection())) {
    if (probe.takes_whole_ops && !has_new_failures(observations)) break;
    Selection selection = plan.selection();
    selection.tier = probe.tier;
    const Plan probed(bench.catalogue(), selection);
    round = {round.number + 1, probe.tier == plan.selection().tier};
    BatchRunner runner(RandomKey(bench.conditions().seed).with(round.number).bits(), false);
    std::vector<Work> all = work_of(bench, probed);
    TaskQueue queue;
    for (Work& work : all) {
      narrow(work, probe, observations, names);
      if (work.targets.empty()) continue;
      queue.push_back([&, own = &work] {
        const std::optional<std::string> lines = journal_of(*own, probed, runner, deadline);
        const std::lock_guard lock(mutex);
        is_whole &= lines.has_value();
        add_observations(lines.value_or(""), round, observations);
      });
    }
    try {
      queue.run(jobs);
    } catch (const Interrupted&) {
      return false;
    }
    if (!is_whole) return false;
  }
  return true;
}

}  // namespace opconform
