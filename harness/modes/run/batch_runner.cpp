#include "harness/modes/run/batch_runner.hpp"

#include "reports/journal_lines.hpp"

namespace opconform {
namespace {

CaseRecord record_of(const CaseRun& run) {
  const Judgement& judgement = run.judgement();
  CaseRecord record{.id = run.prepared.test.id,
                    .verdict = judgement.verdict,
                    .message = judgement.message(),
                    .implementation = judgement.implementation,
                    .relaxations = judgement.relaxations.names(),
                    .numeric_gradient = judgement.has_numeric_gradient,
                    .output = run.execution.output,
                    .recorded = &judgement.recorded};
  for (const Failure& failure : judgement.failures) {
    record.kinds.push_back(failure.kind);
    if (is_failure(judgement.verdict)) record.footprints.push_back(&failure.footprint);
  }
  return record;
}

/// What one batch gave in one cell.
struct CellBatch {
  ClaimedCell* cell;
  Tally tally;
  JournalLines journal;
  int64_t deaths = 0;
  bool answered_a_valid_call = false;
};

Tally tally_of_limits(const ClaimedCell& cell, const Batch& batch, bool whole_cell) {
  Tally tally(cell, whole_cell);
  if (cell.unlimited.empty()) return tally;
  tally.note_limits();
  if (!batch.fitted_to.empty()) tally.add_fitted(std::ssize(batch.cases));
  for (const Case& test : batch.cases) {
    if (cell.leaves_out(test)) tally.add_left_out(test);
  }
  return tally;
}

}  // namespace

void BatchRunner::run(Work& work, Batch batch, ChunkOutcome& outcome) {
  std::vector<CellBatch> parts;
  Targets targets;
  for (ClaimedCell& cell : work.cells) {
    if (outcome.index == 0) cell.canaries = &canaries_;
    if (!batch.is_for(cell)) continue;
    parts.push_back({&cell, tally_of_limits(cell, batch, whole_cells_), JournalLines(cell.key)});
    targets.push_back(&cell);
  }
  run_chunk(std::move(batch.cases), seed_, targets, [&](const CaseRun& run) {
    CellBatch& part = parts[run.target_index];
    canaries_.offer(*part.cell->device,
                    {&run.prepared, part.cell->claim_of(run.prepared.test), part.cell->mode},
                    run.judgement());
    part.journal.append(record_of(run), outcome.journal_lines);
    part.tally.add(run);
    part.deaths += run.execution.death ? 1 : 0;
    part.answered_a_valid_call |= !run.execution.calls.empty() && !run.prepared.test.invalid;
  });
  for (CellBatch& part : parts) {
    if (outcome.index == 0 && part.deaths > 1 && !part.answered_a_valid_call)
      part.cell->skip_reason = "no earlier case of this cell survived";
    outcome.tallies.push_back(std::move(part.tally));
  }
}

}  // namespace opconform
