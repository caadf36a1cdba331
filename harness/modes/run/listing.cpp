#include "harness/modes/run/listing.hpp"

#include <fmt/format.h>

#include "harness/case/random.hpp"

namespace opconform {

Listing::Listing(const Work& work, const Plan& plan, const std::function<void(const Case&)>& visit)
    : tier(kTierNames[static_cast<size_t>(plan.selection().tier)]), cells(work.cells.size()) {
  for (Batch& batch : work.batches(plan)) {
    for (CompactCase& compact : batch.cases) {
      Case test = std::move(compact).expanded();
      bool is_taken = false;
      for (size_t i = 0; i < cells.size(); ++i) {
        const ClaimedCell& cell = work.cells[i];
        if (!batch.is_for(cell)) continue;
        const bool takes = cell.takes(test);
        if (takes) cells[i].cases.push_back(cases.size());
        cells[i].leaves_some_out |= takes ? !batch.fitted_to.empty() : cell.leaves_out(test);
        is_taken |= takes;
      }
      if (!is_taken) continue;
      hashes_.push_back(RandomKey().with(test.id).bits());
      is_fitted_.push_back(!batch.fitted_to.empty());
      visit(test);
      cases.emplace_back(std::move(test), plan.catalogue());
    }
  }
  for (OfCell& cell : cells) {
    std::ranges::sort(cell.cases, {}, [&](size_t index) { return key_of(index); });
    uint64_t sum = 0;
    for (const size_t index : cell.cases) sum += hashes_[index];
    cell.digest = fmt::format("{:08x}", sum >> 32);
  }
}

std::vector<size_t> Listing::cases_in(const CaseSet& set, const Work& work, size_t cell) const {
  const OfCell& own = cells[cell];
  if (set.digest != own.digest || set.members.size() > own.cases.size()) {
    const CellKey& key = work.cells[cell].key;
    throw InputError(
        fmt::format("{} of {} has other cases than in the earlier run. Use that run's release of "
                    "opconform, its specs and options, and a device with the same claims",
                    key.text(), key.device));
  }
  std::vector<size_t> members;
  for (size_t position = 0; position < set.members.size(); ++position) {
    if (set.has(position)) members.push_back(own.cases[position]);
  }
  return members;
}

SliceOutcome Listing::run(const std::vector<size_t>& chosen, const std::vector<size_t>& on_cells,
                          Work& work, BatchRunner& runner, RunState& state) const {
  Batch batch;
  int64_t fitted = 0;
  for (const size_t index : chosen) {
    batch.cases.push_back(cases[index]);
    fitted += is_fitted_[index] ? 1 : 0;
  }
  for (const size_t cell : on_cells) batch.only_for.insert(&work.cells[cell]);
  SliceOutcome outcome = BatchRun(runner, work, std::move(batch)).run(chosen.size());

  std::vector<RanCases> ran;
  for (CellOutcome& part : outcome.cells) {
    const OfCell& own = cells[part.cell - work.cells.data()];
    part.tally.add_fitted(fitted);
    if (own.leaves_some_out) part.tally.note_some_left_out();
    ran.push_back({part.cell->key, tier, own.digest});
    for (const size_t index : chosen) {
      const auto place = std::ranges::lower_bound(own.cases, key_of(index), {},
                                                  [&](size_t other) { return key_of(other); });
      ran.back().positions.push_back(place - own.cases.begin());
    }
  }
  state.record(outcome, ran, work.name());
  return outcome;
}

Plan plan_in_tier(const RunContext& context, const Plan& plan, Tier tier) {
  Selection selection = plan.selection();
  selection.tier = tier;
  return {context.catalogue(), std::move(selection)};
}

}  // namespace opconform
