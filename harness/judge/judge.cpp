#include "harness/judge/judge.hpp"

#include <fmt/format.h>

#include "harness/judge/conduct.hpp"
#include "harness/judge/known_matcher.hpp"
#include "harness/judge/relaxing.hpp"
#include "reference/numbers/declared_accuracy.hpp"

namespace opconform {
namespace {

void append(Discrepancies& found, Discrepancies more) {
  std::ranges::move(more, std::back_inserter(found));
}

Discrepancies faults_of_compilation(const Job& job, size_t call, const wire::Reply& reply) {
  if (job.mode != Mode::graph || job.claim->has_feature(OC_HOST_SHAPES)) return {};
  return compiled_types(job.prepared->test.subject, job.prepared->calls[call], reply);
}

/// Whether the earlier run needed no leniency, and this one gave the same bits as blamelessly.
bool follows(const Job& job, const Execution& execution, const Precedent& earlier) {
  const Verdict verdict = earlier.judgement.verdict;
  if ((verdict != Verdict::pass && verdict != Verdict::unconstrained) ||
      !earlier.judgement.relaxations.empty() || job.prepared->test.invalid || execution.death ||
      execution.replies.size() != earlier.replies.size())
    return false;
  for (size_t call = 0; call < execution.replies.size(); ++call) {
    const wire::Reply& reply = execution.replies[call];
    if (reply.status != OC_OK || !reply.damage.empty() ||
        reply.results != earlier.replies[call].results ||
        !faults_of_compilation(job, call, reply).empty())
      return false;
  }
  return true;
}

/// Works through the calls of one case.
class Trial {
 public:
  Trial(const Job& job, const Execution& execution, const Leniency& leniency)
      : job_(job),
        test_(job.prepared->test),
        execution_(execution),
        leniency_(leniency),
        declared_(
            leniency.assumed.with(leniency.strict ? Relaxations{} : job.claim->relaxations())) {}

  Judgement hold() {
    for (size_t call = 0; call < execution_.replies.size(); ++call) judge_call(call);
    if (const auto& death = execution_.death) {
      const size_t call = execution_.replies.size();
      const wire::Reply silence;
      file(call, {{death->timed_out ? Kind::timeout : Kind::crash, std::nullopt, death->message}},
           Attempt(test_.subject, job_.prepared->calls[call], silence));
    }
    judgement_.verdict = verdict();
    judgement_.has_verified_values &= is_constrained_ && !declined_;
    for (auto& [kind, failure] : failures_) judgement_.failures.push_back(std::move(failure));
    for (auto& [kind, failure] : known_failures_)
      (failures_.empty() ? judgement_.failures : judgement_.also_known)
          .push_back(std::move(failure));
    judgement_.has_numeric_gradient &=
        conforms(judgement_.verdict) || judgement_.verdict == Verdict::fail;
    return std::move(judgement_);
  }

 private:
  void judge_call(size_t call) {
    const wire::Reply& reply = execution_.replies[call];
    const Attempt attempt(test_.subject, job_.prepared->calls[call], reply);
    if (call == 0) judgement_.implementation = reply.implementation;
    Discrepancies found = memory_damage(test_.subject, reply);
    const bool refused = reply.status == OC_INVALID || reply.status == OC_ERROR;
    if (reply.status == OC_UNSUPPORTED) {
      declined_ = true;
      judgement_.reason = reply.message;
    } else if (test_.invalid && reply.status == OC_OK) {
      found.push_back({Kind::accepted_invalid, std::nullopt,
                       "the device accepted an invalid call: " + why_invalid(attempt.prepared)});
    } else if (reply.status == OC_OK) {
      append(found, judge_results(call, attempt));
    } else if (!test_.invalid || !refused) {
      append(found, judge_error(attempt));
    }
    file(call, found, attempt);
  }

  [[nodiscard]] std::string why_invalid(const PreparedCall& prepared) const {
    try {
      test_.subject.spec->op->infer(prepared.call);
    } catch (const InvalidCall& refusal) {
      return refusal.what();
    }
    throw std::runtime_error("the case is marked invalid, but the reference accepts it");
  }

  /// A device that was refused an absurd result gives up; its real fault is the type.
  static Discrepancies judge_error(const Attempt& attempt) {
    const wire::Reply& reply = attempt.reply;
    Discrepancies found;
    if (!attempt.prepared.poison.empty()) found = compare(attempt, attempt.prepared.answer, {});
    std::erase_if(
        found, [](const Discrepancy& d) { return d.kind != Kind::shape && d.kind != Kind::dtype; });
    if (!found.empty()) return found;
    const std::string message = reply.message.empty()
                                    ? fmt::format("status {}, with no message", reply.status)
                                    : reply.message;
    return {{Kind::device_error, std::nullopt,
             (reply.status == OC_INVALID ? "the device refused a valid call: " : "") + message}};
  }

  Discrepancies judge_results(size_t call, const Attempt& attempt) {
    judgement_.has_numeric_gradient |= attempt.prepared.has_numeric_gradient;
    Discrepancies found = compare(attempt, attempt.prepared.answer, {});
    Relaxed relaxed = relax(attempt, std::move(found), declared_);
    found = std::move(relaxed.remaining);
    judgement_.relaxations = judgement_.relaxations.with(relaxed.needed);
    judgement_.accuracy.measure(attempt, relaxed.freed);
    is_constrained_ |= relaxed.constrains;
    append(found, faults_of_compilation(job_, call, attempt.reply));

    if (call == 0 || test_.calls[call] != test_.calls[0] || execution_.replies[0].status != OC_OK)
      return found;
    Discrepancies differences = differences_from(execution_.replies[0], attempt);
    if (!differences.empty() && declared_.has(Relaxation::nondeterministic)) {
      judgement_.relaxations = judgement_.relaxations.with(Relaxation::nondeterministic);
    } else {
      append(found, std::move(differences));
    }
    return found;
  }

  /// Sorts each discrepancy into the known or the new failures.
  void file(size_t call, const Discrepancies& found, const Attempt& attempt) {
    if (found.empty()) return;
    const ErrorMeter meter(attempt);
    KnownMatcher known(leniency_.known, test_, call, attempt, meter);
    KnownMatcher recorded(leniency_.recorded, test_, call, attempt, meter);
    std::map<std::pair<bool, Kind>, Symptoms> groups;
    std::map<Kind, Symptoms> to_draft;
    for (const Discrepancy& discrepancy : found) {
      const KnownFailure* entry = known.cover(discrepancy);
      const bool is_recorded = note_if_recorded(recorded, discrepancy, meter);
      groups[{entry != nullptr, discrepancy.kind}].push_back(&discrepancy);
      if (entry != nullptr) {
        judgement_.known.insert(entry);
        judgement_.has_verified_values &= known.leaves_values_verified(*entry, discrepancy);
      } else if (!is_recorded) {
        to_draft[discrepancy.kind].push_back(&discrepancy);
      }
    }
    for (const auto& [key, symptoms] : groups) {
      const auto [is_known, kind] = key;
      const auto [place, is_first] =
          (is_known ? known_failures_ : failures_).try_emplace(kind, Failure{kind});
      if (!is_first) continue;
      Failure& failure = place->second;
      if (test_.calls.size() > 1)
        failure.message = fmt::format("call {} of {}: ", call + 1, test_.calls.size());
      failure.message += message_of(symptoms, attempt);
      if (const KnownFailure* entry = is_known ? nullptr : known.describing(*symptoms.front()))
        failure.message += ", beyond the ceiling of " + entry->place();
      failure.map = map_of(symptoms, attempt);
      failure.map.case_id = test_.id;
      failure.first = symptoms.front()->place;
      failure.elements = failure.first ? std::ssize(symptoms) : 0;
    }
    for (const auto& [kind, symptoms] : to_draft)
      failures_.at(kind).footprint.add(footprint_of(symptoms, call, attempt, meter));
  }

  bool note_if_recorded(KnownMatcher& recorded, const Discrepancy& discrepancy,
                        const ErrorMeter& meter) {
    const KnownFailure* entry = recorded.cover(discrepancy);
    if (entry == nullptr) entry = recorded.without_ceiling(discrepancy);
    if (entry == nullptr) return false;
    ErrorSize& largest = judgement_.recorded[entry->digest()];
    if (ErrorMeter::can_measure(discrepancy)) largest.add(meter.size_at(*discrepancy.place));
    return true;
  }

  [[nodiscard]] Verdict verdict() const {
    if (failures_.contains(Kind::crash)) return Verdict::crash;
    if (failures_.contains(Kind::timeout)) return Verdict::timeout;
    if (!failures_.empty()) return Verdict::fail;
    if (!known_failures_.empty()) return Verdict::known;
    if (declined_) return Verdict::unsupported;
    if (!is_constrained_ && !test_.invalid) return Verdict::unconstrained;
    return judgement_.relaxations.empty() ? Verdict::pass : Verdict::relaxed;
  }

  const Job& job_;
  const Case& test_;
  const Execution& execution_;
  const Leniency& leniency_;
  Relaxations declared_;
  Judgement judgement_;
  std::map<Kind, Failure> failures_;
  std::map<Kind, Failure> known_failures_;
  bool declined_ = false;
  /// Some call was held to a bound that would refuse a result of zeros.
  bool is_constrained_ = false;
};

}  // namespace

Judgement judge(const Job& job, const Execution& execution, const Leniency& leniency,
                const Precedent* earlier) {
  if (!job.prepared->error.empty())
    return {.verdict = Verdict::error, .reason = job.prepared->error};
  if (!execution.skipped.empty()) return {.verdict = Verdict::skipped, .reason = execution.skipped};
  try {
    const bool promises_more =
        declares_tighter(job.claim->relaxations(), job.prepared->test.subject.spec->figures);
    if (earlier == nullptr || promises_more || !follows(job, execution, *earlier))
      return Trial(job, execution, leniency).hold();
    Judgement same = earlier->judgement;
    same.implementation = execution.replies.front().implementation;
    return same;
  } catch (const std::exception& error) {
    return {.verdict = Verdict::error, .reason = error.what()};
  }
}

}  // namespace opconform
