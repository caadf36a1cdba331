#include "harness/modes/sweep/block_results.hpp"

#include <algorithm>

#include "harness/data/special_values.hpp"
#include "harness/modes/sweep/range_stats.hpp"
#include "harness/spec/literal_reader.hpp"
#include "reference/numbers/declared_accuracy.hpp"

namespace opconform {
namespace {

SweptInput input_at(const DecodedCall& decoded, int64_t i) {
  const Result& want = decoded.prepared.answer.results[0];
  return {
      describe_element(decoded.prepared.call.input(0), i),
      decoded.actual[0].shape == want.shape ? describe_element(decoded.actual[0], i) : "nothing",
      is_float(want.dtype) ? describe_real(want.reals[i].value, DType::float64)
                           : describe_element(want, i)};
}

/// The end of the range of inputs, from `first` on, that have the same sign and exponent.
int64_t end_of_binade(const Tensor& x, int64_t first, bool are_in_order) {
  const auto top = [&](int64_t i) { return std::bit_cast<uint64_t>(x.number(i)) >> 52; };
  const auto is_inside = [&, own = top(first)](int64_t i) { return top(i) == own; };
  int64_t end = first;
  for (int64_t step = are_in_order ? x.count() : 1, count = x.count(); step > 0; step /= 2) {
    while (end + step <= count && is_inside(end + step - 1)) end += step;
  }
  return end;
}

/// Turns the run of one block into a Sweep that holds only that block's results.
class BlockResults {
 public:
  BlockResults(const SweepBlocks& blocks, int64_t index, const CaseRun& run)
      : blocks_(blocks), run_(run), index_(index), x_(run.prepared.calls[0].call.input(0)) {}

  Sweep collect() {
    const Execution& execution = run_.execution;
    const bool has_results = measure(execution);
    const bool promises_more =
        declares_tighter(execution.promises.relaxations, run_.prepared.test.subject.spec->figures);
    if (!has_results || wrong_ > 0 || promises_more || !execution.calls[0].damage.empty())
      count_verdicts(run_.judgement());
    part_.counts[Verdict::pass] = x_.count() - part_.counts.total();
    return std::move(part_);
  }

 private:
  bool measure(const Execution& execution) {
    if (execution.calls.empty() || execution.calls[0].status != CallStatus::ok) return false;
    const PreparedCall& call = run_.prepared.calls[0];
    const DecodedCall decoded(run_.prepared.test.subject, call, execution.calls[0]);
    if (!decoded.outcome.implementation.empty())
      part_.implementations = {decoded.outcome.implementation};
    if (decoded.actual[0].shape != call.answer.results[0].shape ||
        decoded.outcome.results.size() != 1)
      return false;
    for (int64_t first = 0, end = 0; first < x_.count(); first = end) {
      end = end_of_binade(x_, first, blocks_.are_in_order());
      const Admission admission(call.answer.results[0], decoded.subject.spec->op->signed_zeros, {});
      add(RangeStats(call.answer.results[0], decoded.actual[0], admission, first, end), decoded,
          x_.number(first), end - first);
    }
    return true;
  }

  void add(const RangeStats& stats, const DecodedCall& decoded, double x, int64_t inputs) {
    wrong_ += stats.wrong;
    Sweep one;
    one.counts[Verdict::unconstrained] = stats.unconstrained;
    one.bound_used = stats.worst.share;
    if (stats.worst_ulp > 0) {
      one.worst_ulp = stats.worst_ulp;
      one.worst = input_at(decoded, stats.worst_at);
      one.worst.case_id = blocks_.case_of(literal_at(x_, stats.worst_at)).id;
    }
    if (std::isfinite(x) && x != 0) {
      const int exponent = std::max(std::ilogb(x), -1023);
      one.binades[{std::signbit(x), exponent}] = {
          inputs, stats.wrong,
          stats.worst.share > 0
              ? error_bin(exponent, exponent + 1, stats.worst.ulps, stats.worst.share)
              : ErrorBin{exponent, exponent + 1}};
    }
    part_.add(one);
  }

  /// What is not about single elements counts for the whole block.
  void count_verdicts(const Judgement& judgement) {
    const bool is_known = judgement.verdict == Verdict::known;
    for (const Failure& failure : judgement.failures)
      add(failure, is_known ? Verdict::known : verdict_of(failure.kind));
    for (const Failure& failure : judgement.also_known) add(failure, Verdict::known);
    const bool by_element = judgement.verdict <= Verdict::relaxed ||
                            (!judgement.failures.empty() &&
                             std::ranges::all_of(judgement.failures, [](const Failure& failure) {
                               return failure.first.has_value();
                             }));
    if (by_element) {
      part_.counts[Verdict::relaxed] =
          std::max<int64_t>(wrong_ - part_.counts[Verdict::known] - part_.counts[Verdict::fail], 0);
    } else {
      part_.counts = {};
      part_.counts[judgement.verdict] = x_.count();
    }
    if (!judgement.has_verified_values) part_.known_unverified = part_.counts[Verdict::known];
  }

  void add(const Failure& failure, Verdict verdict) {
    part_.counts[verdict] += failure.elements;
    const std::string id =
        blocks_.case_of(literal_at(x_, failure.first ? failure.first->position : 0)).id;
    part_.failures.push_back({verdict, name_of(failure.kind),
                              failure.first ? failure.elements : x_.count(), failure.message, id,
                              "", index_});
  }

  const SweepBlocks& blocks_;
  const CaseRun& run_;
  int64_t index_;
  const Tensor& x_;
  Sweep part_;
  int64_t wrong_ = 0;
};

}  // namespace

Sweep results_of_block(const SweepBlocks& blocks, int64_t index, const CaseRun& run) {
  return BlockResults(blocks, index, run).collect();
}

void add_specials(const SweepBlocks& blocks, const Target& target, Sweep& sweep) {
  const Subject& subject = blocks.subject();
  if (!subject.spec->inputs.front().avoid.empty()) return;
  std::vector<Literal> values = special_values(subject.dtype, true);
  if (is_float(subject.dtype))
    values.insert(values.end(), subject.spec->hard_points.begin(), subject.spec->hard_points.end());
  std::set<std::string> seen;
  for (const Literal x : values) {
    const PreparedCase prepared =
        prepare(blocks.case_of(
                    is_float(subject.dtype) ? as_stored(static_cast<double>(x), subject.dtype) : x),
                0);
    if (!prepared.error.empty() || !seen.insert(prepared.test.id).second) continue;
    const std::optional<JudgedExecution> run = run_one(prepared, target);
    if (!run) continue;
    const Execution& execution = run->execution;
    const CallOutcome no_outcome;
    const DecodedCall decoded(subject, prepared.calls[0],
                              execution.calls.empty() ? no_outcome : execution.calls[0]);

    sweep.specials.emplace_back(input_at(decoded, 0), run->judgement.verdict);
    if (execution.death) return;
  }
}

}  // namespace opconform
