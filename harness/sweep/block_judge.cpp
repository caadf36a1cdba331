#include "harness/sweep/block_judge.hpp"

#include <algorithm>

#include "harness/cases/special_values.hpp"
#include "harness/spec/literal_reader.hpp"
#include "harness/sweep/stretch.hpp"
#include "reference/numbers/declared_accuracy.hpp"

namespace opconform {
namespace {

SweptInput input_at(const Attempt& attempt, int64_t i) {
  const Result& want = attempt.prepared.answer.results[0];
  return {
      describe_element(attempt.prepared.call.input(0), i),
      attempt.actual[0].shape == want.shape ? describe_element(attempt.actual[0], i) : "nothing",
      is_float(want.dtype) ? describe_real(want.reals[i].value, DType::float64)
                           : describe_element(want, i)};
}

/// Where the inputs from `first` on leave its sign and exponent.
int64_t end_of_binade(const Tensor& x, int64_t first, bool are_in_order) {
  const auto top = [&](int64_t i) { return std::bit_cast<uint64_t>(x.number(i)) >> 52; };
  const auto is_inside = [&, own = top(first)](int64_t i) { return top(i) == own; };
  int64_t end = first;
  for (int64_t step = are_in_order ? x.count() : 1, count = x.count(); step > 0; step /= 2) {
    while (end + step <= count && is_inside(end + step - 1)) end += step;
  }
  return end;
}

/// One block's results. Its parts fill in a sweep that starts empty.
class BlockResults {
 public:
  BlockResults(const BlockJudge& judge, const Job& job, int64_t index)
      : judge_(judge), job_(job), index_(index), x_(job.prepared->calls[0].call.input(0)) {}

  Sweep of(const Execution& execution) {
    const bool has_results = measure(execution);
    const bool promises_more =
        declares_tighter(job_.claim->relaxations(), job_.prepared->test.subject.spec->figures);
    if (!has_results || wrong_ > 0 || promises_more || !execution.replies[0].damage.empty())
      sort_out(opconform::judge(job_, execution, judge_.leniency));
    part_.counts[Verdict::pass] = x_.count() - part_.counts.total();
    return std::move(part_);
  }

 private:
  bool measure(const Execution& execution) {
    if (execution.replies.empty() || execution.replies[0].status != OC_OK) return false;
    const PreparedCall& call = job_.prepared->calls[0];
    const Attempt attempt(job_.prepared->test.subject, call, execution.replies[0]);
    if (!attempt.reply.implementation.empty())
      part_.implementations = {attempt.reply.implementation};
    if (attempt.actual[0].shape != call.answer.results[0].shape ||
        attempt.reply.results.size() != 1)
      return false;
    for (int64_t first = 0, end = 0; first < x_.count(); first = end) {
      end = end_of_binade(x_, first, judge_.blocks.are_in_order());
      const Admission admission(call.answer.results[0], attempt.subject.spec->op->signed_zeros, {});
      add(Stretch(call.answer.results[0], attempt.actual[0], admission, first, end), attempt,
          x_.number(first), end - first);
    }
    return true;
  }

  void add(const Stretch& stretch, const Attempt& attempt, double x, int64_t inputs) {
    wrong_ += stretch.wrong;
    Sweep one;
    one.counts[Verdict::unconstrained] = stretch.unconstrained;
    one.bound_used = stretch.worst.share;
    if (stretch.worst_ulp > 0) {
      one.worst_ulp = stretch.worst_ulp;
      one.worst = input_at(attempt, stretch.worst_at);
      one.worst.case_id = judge_.blocks.case_of(literal_at(x_, stretch.worst_at)).id;
    }
    if (std::isfinite(x) && x != 0) {
      const int exponent = std::max(std::ilogb(x), -1023);
      one.binades[{std::signbit(x), exponent}] = {
          inputs, stretch.wrong,
          stretch.worst.share > 0
              ? error_bin(exponent, exponent + 1, stretch.worst.ulps, stretch.worst.share)
              : ErrorBin{exponent, exponent + 1}};
    }
    part_.add(one);
  }

  /// What is not about single elements counts for the whole block.
  void sort_out(const Judgement& judgement) {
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
        judge_.blocks.case_of(literal_at(x_, failure.first ? failure.first->position : 0)).id;
    part_.failures.push_back({verdict, name_of(failure.kind),
                              failure.first ? failure.elements : x_.count(), failure.message, id,
                              "", index_});
  }

  const BlockJudge& judge_;
  const Job& job_;
  int64_t index_;
  const Tensor& x_;
  Sweep part_;
  int64_t wrong_ = 0;
};

}  // namespace

void BlockJudge::add_block(int64_t index, const PreparedCase& block, bool skip,
                           Sweep& sweep) const {
  const Job job{&block, claim, mode};
  const Execution execution = skip ? Execution{.skipped = "earlier blocks kept crashing"}
                                   : std::move(execute(device, {job}, nullptr).front());
  sweep.add(BlockResults(*this, job, index).of(execution));
}

void BlockJudge::add_specials(Sweep& sweep) const {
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
    const Job job{&prepared, claim_for(device.claims_covering(subject, mode), prepared.test), mode};
    if (job.claim == nullptr || !prepared.error.empty() || !seen.insert(prepared.test.id).second)
      continue;
    const Execution execution = std::move(execute(device, {job}, nullptr).front());
    const wire::Reply silence;
    const Attempt attempt(subject, prepared.calls[0],
                          execution.replies.empty() ? silence : execution.replies[0]);
    const Verdict verdict = judge(job, execution, leniency).verdict;
    sweep.specials.emplace_back(input_at(attempt, 0), verdict);
    if (execution.death) return;
  }
}

}  // namespace opconform
