#include "harness/modes/run/batch_runner.hpp"

#include "harness/device/interruption.hpp"
#include "reports/journal_lines.hpp"

namespace opconform {
namespace {

/// As in `execute`, which sees only one slice.
constexpr int kDeathsInARowToSkip = 3;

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

bool simply_passed(const CaseRun& run) {
  const Judgement& judgement = run.judgement();
  return judgement.verdict == Verdict::pass && run.execution.output.empty() &&
         judgement.recorded.empty();
}

Tally tally_of_limits(const ClaimedCell& cell, const Chunk& cases, bool are_fitted,
                      bool whole_cell) {
  Tally tally(cell, whole_cell);
  if (cell.unlimited.empty()) return tally;
  tally.note_limits();
  if (are_fitted) tally.add_fitted(std::ssize(cases));
  for (const Case& test : cases) {
    if (cell.leaves_out(test)) tally.add_left_out(test);
  }
  return tally;
}

}  // namespace

void BatchRunner::throw_if_over() const {
  throw_if_interrupted();
  if (must_stop()) throw Stopped{};
}

/// A cell during one batch. It times each slice, and carries crashes over from one to the next.
class BatchRun::CellTarget : public Target {
 public:
  CellTarget(BatchRunner& runner, ClaimedCell& cell) : Target(cell), cell(cell), runner_(runner) {}

  [[nodiscard]] bool takes(const Case& test) const override { return cell.takes(test); }

  [[nodiscard]] std::vector<Execution> execute(
      const std::vector<const PreparedCase*>& cases) const override {
    if (deaths == 0) return execute_timed(cases);
    // Each next death may be the one that ends its shape class.
    std::vector<Execution> executions;
    for (const PreparedCase* prepared : cases) {
      const bool is_skipped = deaths_in_a_row_[prepared->test.shape_class()] >= kDeathsInARowToSkip;
      executions.push_back(
          is_skipped ? Execution{.skipped = "cases of this shape class kept crashing or hanging"}
                     : std::move(execute_timed({prepared}).front()));
    }
    return executions;
  }

  ClaimedCell& cell;
  /// That of the slice which is running.
  CellOutcome* outcome = nullptr;
  mutable int64_t deaths = 0;
  bool has_answered = false;

 private:
  std::vector<Execution> execute_timed(const std::vector<const PreparedCase*>& cases) const {
    const Stopwatch waiting;
    const Pace::Turn turn(runner_.pace, *cell.device);
    outcome->seconds_waited += waiting.seconds();
    runner_.throw_if_over();
    const Stopwatch running;
    std::vector<Execution> executions = cell.execute(cases);
    outcome->seconds += running.seconds();
    runner_.pace.note(cell, cases.size(), running.seconds());
    for (size_t i = 0; i < cases.size(); ++i) {
      const Execution& execution = executions[i];
      deaths += execution.death ? 1 : 0;
      if (deaths == 0 || (!execution.death && execution.calls.empty())) continue;
      int& in_a_row = deaths_in_a_row_[cases[i]->test.shape_class()];
      in_a_row = execution.death ? in_a_row + 1 : 0;
    }
    return executions;
  }

  BatchRunner& runner_;
  mutable std::map<ShapeClass, int> deaths_in_a_row_;
};

BatchRun::BatchRun(BatchRunner& runner, Work& work, Batch batch)
    : runner_(runner), batch_(std::move(batch)) {
  for (ClaimedCell& cell : work.cells) {
    if (batch_.is_for(cell)) targets_.emplace_back(runner, cell);
  }
}

BatchRun::~BatchRun() = default;

size_t BatchRun::cases_per_slice() const {
  double seconds = 1e-9;
  for (const CellTarget& target : targets_) seconds += runner_.pace.seconds_per_case(target.cell);
  return std::max<size_t>(static_cast<size_t>(kSecondsPerSlice / seconds), 1);
}

SliceOutcome BatchRun::run(size_t cases) {
  runner_.throw_if_over();
  Chunk slice;
  slice.reserve(std::min(cases, size()));
  while (slice.size() < cases && !is_done())
    slice.push_back(std::move(batch_.cases[position_++]).expanded());

  SliceOutcome outcome;
  outcome.cells.reserve(targets_.size());
  for (CellTarget& target : targets_) {
    outcome.cells.push_back(
        {&target.cell,
         tally_of_limits(target.cell, slice, !batch_.fitted_to.empty(), runner_.whole_cells)});
    target.outcome = &outcome.cells.back();
  }
  std::vector<std::optional<JournalLines>> journals(targets_.size());
  run_chunk(std::move(slice), runner_.seed, pointers_to(targets_), [&](const CaseRun& run) {
    CellTarget& target = targets_[run.target_index];
    const ClaimedCell& cell = target.cell;
    runner_.canaries.offer(*cell.device,
                           {&run.prepared, cell.claim_of(run.prepared.test), cell.mode},
                           run.judgement());
    if (runner_.whole_journal || !simply_passed(run)) {
      std::optional<JournalLines>& journal = journals[run.target_index];
      if (!journal) journal.emplace(cell.key);
      journal->append(record_of(run), outcome.journal_lines);
    }
    CellOutcome& own = *target.outcome;
    own.tally.add(run);
    own.deaths += run.execution.death ? 1 : 0;
    own.answered_a_valid_call |= !run.execution.calls.empty() && !run.prepared.test.invalid;
    target.has_answered |= own.answered_a_valid_call;
  });
  return outcome;
}

bool BatchRun::has_every_cell_answered() const {
  return std::ranges::all_of(targets_, &CellTarget::has_answered);
}

void BatchRun::give_up_dead_cells() {
  for (CellTarget& target : targets_) {
    if (target.deaths > 1 && !target.has_answered)
      target.cell.skip_reason = "no earlier case of this cell survived";
  }
}

}  // namespace opconform
