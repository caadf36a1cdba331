#include "harness/modes/draft/probing.hpp"

#include "harness/case/random.hpp"
#include "harness/device/interruption.hpp"
#include "harness/modes/run/batch_runner.hpp"
#include "harness/pipeline/task_queue.hpp"
#include "harness/secrets/redaction.hpp"

namespace opconform {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kLeastSeconds = 60;
constexpr double kSecondsPerSecondOfRun = 6;

struct ProbingRound {
  Tier tier;
  /// Most probes are for the cells that went wrong. The others look for the same bug beside them.
  bool takes_whole_ops;
};

/// The most informative rounds come first, in case time runs out. A smoke round is cheap, and shows
/// little.
std::vector<ProbingRound> rounds_for(const Selection& selection) {
  const Tier own = selection.tier;
  std::vector<ProbingRound> rounds(3, {own, false});
  if (!selection.case_ids.empty() || !selection.workloads.empty()) return {8, {own, false}};
  if (own == Tier::smoke) {
    rounds.push_back({Tier::standard, false});
    rounds.insert(rounds.end(), 8, {own, true});
  } else {
    rounds.insert(rounds.end(), 3, {Tier::smoke, false});
    rounds.insert(rounds.end(), 2, {own, true});
  }
  return rounds;
}

bool has_new_failures(const Observations& observations) {
  return std::ranges::any_of(observations,
                             [](const auto& cell) { return !kinds_to_draft(cell.second).empty(); });
}

/// Keeps the cells that the probe is for. One that hung would take the time of all the others.
void narrow(Work& work, const ProbingRound& planned, const Observations& observations,
            const std::map<const Device*, std::string>& names) {
  std::erase_if(work.cells, [&](const ClaimedCell& cell) {
    const CellKey key{names.at(cell.device), cell.key.op, cell.key.dtype, cell.key.direction};
    if (const auto own = observations.find(key); own != observations.end())
      return std::ranges::any_of(own->second, &Observation::hung);
    const auto next = observations.lower_bound({key.device, key.op});
    return !planned.takes_whole_ops || next == observations.end() ||
           next->first.device != key.device || next->first.op != key.op;
  });
}

/// Runs the work, and returns its journal lines. Nothing if time ran out, since a part of a cell
/// would give wrong shares.
std::optional<std::string> journal_of(Work& work, const Plan& plan, BatchRunner& runner,
                                      Clock::time_point deadline) {
  for (ClaimedCell& cell : work.cells) cell.canaries = &runner.canaries;
  std::string lines;
  bool is_first = true;
  for (Batch& batch : work.batches(plan)) {
    BatchRun run(runner, work, std::move(batch));
    while (!run.is_done()) {
      if (Clock::now() > deadline) return std::nullopt;
      lines += run.run(run.cases_per_slice()).journal_lines;
    }
    if (std::exchange(is_first, false)) run.give_up_dead_cells();
  }
  return redacted_lines(std::move(lines));
}

}  // namespace

bool Probing::extend(Observations& observations, const Report& report) const {
  const Clock::time_point deadline =
      Clock::now() + std::chrono::ceil<std::chrono::seconds>(std::chrono::duration<double>(
                         std::max(kLeastSeconds, kSecondsPerSecondOfRun * report.run.seconds)));
  std::map<const Device*, std::string> names;
  for (size_t i = 0; i < context.devices().size(); ++i)
    names[context.devices()[i].get()] = report.devices[i].name;

  std::mutex mutex;
  bool is_whole = true;
  Round round;
  for (const ProbingRound& planned : rounds_for(plan.selection())) {
    if (planned.takes_whole_ops && !has_new_failures(observations)) break;
    Selection selection = plan.selection();
    selection.tier = planned.tier;
    const Plan probed(context.catalogue(), selection);
    round = {round.number + 1, planned.tier == plan.selection().tier};
    BatchRunner runner{RandomKey(context.conditions().seed).with(round.number).bits()};
    std::vector<Work> all = work_of(context, probed);
    TaskQueue queue;
    for (Work& work : all) {
      narrow(work, planned, observations, names);
      if (work.cells.empty()) continue;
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
