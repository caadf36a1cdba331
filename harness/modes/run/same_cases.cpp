#include "harness/modes/run/same_cases.hpp"

#include <fmt/format.h>

#include "harness/pipeline/task_queue.hpp"
#include "harness/secrets/secrets.hpp"
#include "reports/reader.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

constexpr size_t kMostRepeatedAtOnce = 64;
constexpr int64_t kMostRepeatedElements = 200'000;

/// The device's name in the report. Any device may repeat the cases of a report's only one.
std::string name_in_record(const std::string& device, const std::set<std::string>& names,
                           const std::string& file) {
  if (names.size() == 1) return *names.begin();
  if (names.contains(masked_name(device))) return masked_name(device);
  throw InputError(fmt::format("--same-cases: {} has no device named {}, but {}", file,
                               single_line(device), fmt::join(names, " and ")));
}

void repeat_cases(Work& work, const Listing& listing, const BudgetRecord& wanted,
                  BatchRunner& runner, RunState& state) {
  std::map<size_t, std::vector<size_t>> cells_of_case;
  for (size_t cell = 0; cell < work.cells.size(); ++cell) {
    const auto& sets = wanted.at(work.cells[cell].key).ran;
    if (!sets.contains(listing.tier)) continue;
    CaseSet due = sets.at(listing.tier);
    const CaseSet done = state.record_of(work.cells[cell].key).ran[listing.tier];
    for (size_t i = 0; i < due.members.size(); ++i) due.members[i] = due.has(i) && !done.has(i);
    for (const size_t index : listing.cases_in(due, work, cell))
      cells_of_case[index].push_back(cell);
  }
  std::map<std::vector<size_t>, std::vector<size_t>> cases_of_cells;
  for (const auto& [index, cells] : cells_of_case) cases_of_cells[cells].push_back(index);

  for (const auto& [cells, cases] : cases_of_cells) {
    for (size_t next = 0; next < cases.size();) {
      double each = 0;
      for (const size_t cell : cells) each += runner.pace.seconds_per_case(work.cells[cell]);
      std::vector<size_t> slice;
      int64_t elements = 0;
      do {
        elements += listing.cases[cases[next]].elements();
        slice.push_back(cases[next++]);
      } while (next < cases.size() && slice.size() < kMostRepeatedAtOnce &&
               elements < kMostRepeatedElements &&
               each * static_cast<double>(slice.size()) < kSecondsPerSlice);
      listing.run(slice, cells, work, runner, state);
    }
  }
}

}  // namespace

BudgetRecord cases_to_repeat(const std::filesystem::path& report, const Plan& plan,
                             std::vector<Work>& work) {
  const std::string file = single_line(report_file(report).string());
  const Report earlier = read_report(report_file(report));
  if (!earlier.budget.is_given())
    throw InputError(fmt::format(
        "--same-cases: the run of {} had no --budget, so its own options repeat it", file));
  if (earlier.run.tier != kTierNames[static_cast<size_t>(plan.selection().tier)])
    throw InputError(fmt::format("--same-cases: the run of {} had --tier {}", file,
                                 single_line(earlier.run.tier)));
  const BudgetRecord record = read_record(earlier.budget);
  std::set<std::string> names;
  for (const auto& [key, cell] : record) names.insert(key.device);

  BudgetRecord wanted;
  for (Work& subject : work) {
    std::erase_if(subject.cells, [&](const ClaimedCell& cell) {
      CellKey key = cell.key;
      key.device = name_in_record(key.device, names, file);
      const auto found = record.find(key);
      if (found != record.end()) wanted[cell.key] = found->second;
      return found == record.end();
    });
  }
  std::erase_if(work, [](const Work& subject) { return subject.cells.empty(); });
  return wanted;
}

void run_same_cases(const std::vector<Work*>& work, const BudgetRecord& wanted,
                    const RunContext& context, const Plan& plan, BatchRunner& runner, size_t jobs,
                    RunState& state) {
  const Plan smoke = plan_in_tier(context, plan, Tier::smoke);
  std::atomic<double> subjects_done = 0;
  state.measure_progress_by([&] { return subjects_done / static_cast<double>(work.size()); });
  const auto repeat = [&](Work& subject) {
    for (const Plan* tier : {&smoke, &plan}) {
      runner.throw_if_over();
      const auto ran_in_tier = [&](const ClaimedCell& cell) {
        return wanted.at(cell.key).ran.contains(
            kTierNames[static_cast<size_t>(tier->selection().tier)]);
      };
      if (std::ranges::any_of(subject.cells, ran_in_tier))
        repeat_cases(subject, Listing(subject, *tier), wanted, runner, state);
    }
    subjects_done += 1;
  };
  TaskQueue queue;
  for (Work* subject : work) {
    for (const ClaimedCell& cell : subject->cells) {
      state.open_cell(cell.key);
      state.note_cases_in_tier(cell.key, wanted.at(cell.key).in_tier);
    }
    queue.push_back([&repeat, subject] { repeat(*subject); });
  }
  queue.run(jobs);
}

}  // namespace opconform
