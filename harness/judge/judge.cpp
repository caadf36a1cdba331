#include "harness/judge/judge.hpp"

#include <fmt/format.h>

#include "harness/judge/behaviour.hpp"
#include "harness/judge/harm.hpp"
#include "harness/judge/known_matcher.hpp"
#include "harness/judge/relaxing.hpp"
#include "reference/numbers/declared_accuracy.hpp"

namespace opconform {
namespace {

void append(Discrepancies& found, Discrepancies more) {
  std::ranges::move(more, std::back_inserter(found));
}

Discrepancies faults_of_compilation(const PreparedCase& prepared, const Execution& execution,
                                    size_t call) {
  // A graph is compiled once for all its runs.
  if (!execution.promises.compilation_reports_types || (prepared.test.graph && call > 0)) return {};
  return compiled_types(prepared.test.subject, prepared.calls[call], execution.calls[call]);
}

/// Whether the earlier judgement can be reused: it needed no relaxation or known failure, and this
/// execution gave the same bits with no other fault.
bool can_reuse_judgement(const PreparedCase& prepared, const Execution& execution,
                         const JudgedExecution& earlier) {
  const Verdict verdict = earlier.judgement.verdict;
  if ((verdict != Verdict::pass && verdict != Verdict::unconstrained) ||
      !earlier.judgement.relaxations.empty() || prepared.test.invalid || execution.death ||
      execution.calls.size() != earlier.execution.calls.size())
    return false;
  for (size_t call = 0; call < execution.calls.size(); ++call) {
    const CallOutcome& outcome = execution.calls[call];
    if (outcome.status != CallStatus::ok || !outcome.damage.empty() ||
        outcome.highest_copies != earlier.execution.calls[call].highest_copies ||
        outcome.results != earlier.execution.calls[call].results ||
        outcome.forward_results != earlier.execution.calls[call].forward_results ||
        !faults_of_compilation(prepared, execution, call).empty())
      return false;
  }
  return true;
}

/// Works through the calls of one case.
class CaseJudge {
 public:
  CaseJudge(const PreparedCase& prepared, const Execution& execution, const Leniency& leniency,
            Detail detail)
      : prepared_(prepared),
        test_(prepared.test),
        execution_(execution),
        decoded_(prepared, execution),
        leniency_(leniency),
        detail_(detail),
        declared_(leniency.assumed.with(leniency.strict ? Relaxations{}
                                                        : execution.promises.relaxations)) {}

  Judgement run() {
    for (size_t call = 0; call < execution_.calls.size(); ++call) judge_call(call);
    if (const auto& death = execution_.death) {
      const size_t call = execution_.calls.size();
      const CallOutcome no_outcome;
      record(call, {{death->timed_out ? Kind::timeout : Kind::crash, std::nullopt, death->message}},
             DecodedCall(test_.subject, prepared_.calls[call], no_outcome));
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
    const CallOutcome& outcome = execution_.calls[call];
    const DecodedCall& decoded = decoded_.calls()[call];
    if (call == 0) judgement_.implementation = outcome.implementation;
    Discrepancies found = memory_damage(outcome);
    const bool refused =
        outcome.status == CallStatus::invalid || outcome.status == CallStatus::error;
    if (outcome.status == CallStatus::unsupported) {
      declined_ = true;
      judgement_.reason = outcome.message;
    } else if (test_.invalid && outcome.status == CallStatus::ok) {
      found.push_back({Kind::accepted_invalid, std::nullopt,
                       "the device accepted an invalid call: " + why_invalid(decoded.prepared)});
    } else if (outcome.status == CallStatus::ok) {
      append(found, judge_results(call, decoded));
    } else if (!test_.invalid || !refused) {
      append(found, judge_error(decoded));
    }
    record(call, found, decoded);
  }

  [[nodiscard]] std::string why_invalid(const PreparedCall& prepared) const {
    try {
      test_.subject.spec->op->infer(prepared.call);
    } catch (const InvalidCall& refusal) {
      return refusal.what();
    }
    throw std::runtime_error("the case is marked invalid, but the reference accepts it");
  }

  /// A device that asks for an absurd result is refused it, and reports an error. Its real fault is
  /// the result's type, so that is reported instead.
  static Discrepancies judge_error(const DecodedCall& decoded) {
    const CallOutcome& outcome = decoded.outcome;
    Discrepancies found;
    if (!decoded.prepared.poison.empty()) found = compare(decoded, decoded.prepared.answer, {});
    std::erase_if(
        found, [](const Discrepancy& d) { return d.kind != Kind::shape && d.kind != Kind::dtype; });
    if (!found.empty()) return found;

    return {{Kind::device_error, std::nullopt,
             (outcome.status == CallStatus::invalid ? "the device refused a valid call: " : "") +
                 outcome.message}};
  }

  Discrepancies judge_results(size_t call, const DecodedCall& decoded) {
    judgement_.has_numeric_gradient |= decoded.prepared.has_numeric_gradient;
    Discrepancies found = compare(decoded, decoded.prepared.answer, {});
    Relaxed relaxed = relax(decoded, std::move(found), declared_);
    found = std::move(relaxed.remaining);
    judgement_.relaxations = judgement_.relaxations.with(relaxed.needed);
    judgement_.accuracy.measure(decoded, relaxed.freed);
    is_constrained_ |= relaxed.constrains;
    append(found, faults_of_compilation(prepared_, execution_, call));

    if (call == 0 || test_.calls[call] != test_.calls[0] ||
        execution_.calls[0].status != CallStatus::ok)
      return found;
    Discrepancies differences = differences_from(decoded_.calls()[0], decoded);
    if (!differences.empty() && declared_.has(Relaxation::nondeterministic)) {
      judgement_.relaxations = judgement_.relaxations.with(Relaxation::nondeterministic);
    } else {
      append(found, std::move(differences));
    }
    return found;
  }

  /// Sorts each discrepancy into the known or the new failures.
  void record(size_t call, const Discrepancies& found, const DecodedCall& decoded) {
    if (found.empty()) return;
    judgement_.discrepancies += std::ssize(found);
    for (size_t i = 0; i < found.size() && judgement_.listed.size() < detail_.listed; ++i)
      judgement_.listed.emplace_back(found[i].kind, describe(found[i], decoded));
    const ErrorMeter meter(decoded);
    KnownMatcher known(leniency_.known, test_, call, decoded, meter);
    KnownMatcher recorded(leniency_.recorded, test_, call, decoded, meter);
    std::map<std::pair<bool, Kind>, DiscrepancyGroup> groups;
    std::map<Kind, DiscrepancyGroup> to_draft;
    for (const Discrepancy& discrepancy : found) {
      const KnownFailure* own = known.cover(discrepancy);
      const KnownFailure* entry = own != nullptr ? own : known_step_for(discrepancy, meter);
      const bool is_recorded = note_if_recorded(recorded, discrepancy, meter);
      groups[{entry != nullptr, discrepancy.kind}].push_back(&discrepancy);
      if (entry != nullptr) {
        judgement_.known.insert(entry);
        judgement_.has_verified_values &=
            own != nullptr && known.leaves_values_verified(*own, discrepancy);
      } else if (!is_recorded && detail_.footprints) {
        to_draft[discrepancy.kind].push_back(&discrepancy);
      }
    }
    for (const auto& [key, group] : groups) {
      const auto [is_known, kind] = key;
      const auto [place, is_first] =
          (is_known ? known_failures_ : failures_).try_emplace(kind, Failure{kind});
      if (!is_first) continue;
      Failure& failure = place->second;
      if (test_.calls.size() > 1)
        failure.message = fmt::format("call {} of {}: ", call + 1, test_.calls.size());
      failure.message += message_of(group, decoded);
      if (const KnownFailure* entry = is_known ? nullptr : known.describing(*group.front()))
        failure.message += ", beyond the ceiling of " + entry->place();
      failure.map = map_of(group, decoded);
      failure.map.case_id = test_.id;
      if (!is_known && detail_.footprints) failure.worst = worst_of(group, test_, decoded, meter);
      failure.call = call;
      failure.first = group.front()->place;
      failure.elements = failure.first ? std::ssize(group) : 0;
    }
    for (const auto& [kind, group] : to_draft)
      failures_.at(kind).footprint.add(footprint_of(group, call, decoded, meter));
  }

  [[nodiscard]] const KnownFailure* known_step_for(const Discrepancy& discrepancy,
                                                   const ErrorMeter& meter) const {
    const auto [entry, share, least_scale] = execution_.known_step;
    if (entry == nullptr || share == kInfinity) return entry;
    const bool is_slight =
        discrepancy.kind == Kind::value && ErrorMeter::can_measure(discrepancy) &&
        meter.error_at(*discrepancy.place) <=
            share * std::max(meter.units_at(*discrepancy.place).scale, least_scale);
    return is_slight ? entry : nullptr;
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

  const PreparedCase& prepared_;
  const Case& test_;
  const Execution& execution_;
  DecodedCase decoded_;
  const Leniency& leniency_;
  Detail detail_;
  Relaxations declared_;
  Judgement judgement_;
  std::map<Kind, Failure> failures_;
  std::map<Kind, Failure> known_failures_;
  bool declined_ = false;
  /// Some call was held to a bound that would refuse a result of zeros.
  bool is_constrained_ = false;
};

int gravity_of(Verdict verdict) {
  constexpr std::array kOrder{Verdict::pass, Verdict::relaxed, Verdict::unconstrained,
                              Verdict::known};
  return static_cast<int>(std::ranges::find(kOrder, verdict) - kOrder.begin());
}

/// A call that repeats slices is as good as the worse of its lowest and its highest copies.
Judgement judge_all_copies(const PreparedCase& prepared, const Execution& execution,
                           const Leniency& leniency, Detail detail) {
  Judgement worse = CaseJudge(prepared, execution, leniency, detail).run();
  if (execution.calls.empty() || execution.calls.front().highest_copies.empty()) return worse;
  Execution highest = execution;
  highest.calls.front().results = std::move(highest.calls.front().highest_copies);
  Judgement other = CaseJudge(prepared, highest, leniency, detail).run();
  if (gravity_of(other.verdict) > gravity_of(worse.verdict)) std::swap(worse, other);
  worse.relaxations = worse.relaxations.with(other.relaxations);
  worse.known.merge(other.known);
  worse.has_verified_values &= other.has_verified_values;
  worse.accuracy.add(other.accuracy);
  for (const auto& [entry, error] : other.recorded) worse.recorded[entry].add(error);
  for (Failure& failure : other.failures) {
    if (other.verdict != worse.verdict) break;
    const auto same = std::ranges::find(worse.failures, failure.kind, &Failure::kind);
    if (same == worse.failures.end()) {
      worse.failures.push_back(std::move(failure));
    } else {
      same->footprint.add(failure.footprint);
      if (failure.worst.is_worse_than(same->worst)) same->worst = failure.worst;
    }
  }
  return worse;
}

}  // namespace

Judgement judge(const PreparedCase& prepared, const Execution& execution, const Leniency& leniency,
                Detail detail, const JudgedExecution* precedent) {
  if (!prepared.error.empty()) return {.verdict = Verdict::error, .reason = prepared.error};
  if (!execution.skipped.empty()) return {.verdict = Verdict::skipped, .reason = execution.skipped};
  try {
    const bool promises_more =
        declares_tighter(execution.promises.relaxations, prepared.test.subject.spec->figures);
    if (precedent == nullptr || promises_more ||
        !can_reuse_judgement(prepared, execution, *precedent))
      return judge_all_copies(prepared, execution, leniency, detail);
    Judgement same = precedent->judgement;
    same.implementation = execution.calls.front().implementation;
    return same;
  } catch (const std::bad_alloc&) {
    return {.verdict = Verdict::error, .reason = "out of memory"};
  } catch (const std::exception& error) {
    return {.verdict = Verdict::error, .reason = error.what()};
  }
}

}  // namespace opconform
