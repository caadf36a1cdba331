#include "harness/modes/power/power.hpp"

#include <algorithm>
#include <mutex>

#include "harness/generate/from_id.hpp"
#include "harness/modes/explain/diagnosis.hpp"
#include "harness/modes/power/baseline.hpp"
#include "harness/modes/power/compilers.hpp"
#include "harness/modes/power/early_detection.hpp"
#include "harness/modes/power/generic_faults.hpp"
#include "harness/modes/power/trigger_coverage.hpp"
#include "harness/modes/power/triggered_faults.hpp"
#include "harness/pipeline/tally.hpp"
#include "harness/pipeline/task_queue.hpp"

namespace opconform {
namespace {

using Clock = std::chrono::steady_clock;

/// Generous, so that a busy machine gives the same figures.
constexpr std::chrono::seconds kTimeToDiagnose{120};

/// Of each five generic faults, the first three are mutations, and the others are triggered.
constexpr size_t kFaultsPerRound = 5;
constexpr size_t kMutationsPerRound = 3;

int64_t size_of(const Case& test) {
  int64_t size = 0;
  for (const CallCase& call : test.calls)
    size = std::max(size, Case{.subject = test.subject, .calls = {call}}.elements());
  return size;
}

/// A kernel that only moves data serves every dtype of its width, so its bugs affect them all.
std::vector<Subject> cells_affected(const Subject& subject) {
  std::vector<Subject> cells{subject};
  for (const DType dtype : subject.spec->dtypes) {
    if (subject.spec->op->moves_data && dtype != subject.dtype && !is_complex(dtype) &&
        bytes_of(dtype) == bytes_of(subject.dtype) &&
        subject.spec->has_cell(dtype, subject.direction))
      cells.push_back({subject.spec, dtype, subject.direction});
  }
  return cells;
}

std::vector<Case> cases_meeting(const Trigger& trigger, const Subject& subject, Tier tier) {
  std::vector<Case> cases = generate_cases(subject, tier);
  std::erase_if(cases, [&](const Case& test) { return !trigger.is_met_by(test); });
  return cases;
}

/// Empty if the fault has no such key.
std::string optional_text(const JsonNode& fault, const std::string& key) {
  const std::optional<JsonNode> value = fault.find(key);
  return value && !value->is_null() ? value->text() : "";
}

class Measurement {
 public:
  Measurement(const RunContext& context, const Plan& plan, const PowerSettings& settings)
      : context_(context),
        plan_(plan),
        settings_(settings),
        seed_(context.conditions().seed),
        is_deep_(plan.selection().tier == Tier::deep),
        report_{.seed = seed_,
                .fault_seed = settings.fault_seed,
                .tier = kTierNames[static_cast<size_t>(plan.selection().tier)]} {
    std::ranges::copy_if(plan.subjects(), std::back_inserter(modelled_),
                         [](const Subject& subject) { return !model_family(subject).empty(); });
    // Generic faults lie in the lengths and layouts that an extension leaves to its base.
    std::ranges::copy_if(plan.subjects(), std::back_inserter(mutable_), [](const Subject& subject) {
      return !subject.spec->is_extension() && !subject.is_graph();
    });
  }

  PowerReport run(size_t jobs) {
    const JsonNode list =
        JsonNode::read(std::filesystem::path(context_.devices().front()->choice().plugin)
                           .replace_extension(".faults.json"));
    for (const JsonNode& fault :
         settings_.no_named ? std::vector<JsonNode>{} : list.at("faults").items())
      queue_.push_back([this, fault] { measure_named(fault); });
    for (size_t index = 0; index < settings_.generic_faults; ++index)
      queue_.push_back([this, index] { measure_generic(index); });
    for (const JsonNode& name :
         settings_.sound_seeds > 0 ? list.at("variants").items() : std::vector<JsonNode>{})
      variants_.push_back(load_faulty(context_, {{"variant", name.text()}}));
    for (const Subject& subject : plan_.subjects())
      queue_.push_back([this, subject] { measure_sound(subject); });
    report_.triggers.resize(settings_.triggers > 0 ? modelled_.size() : 0);
    for (size_t index = 0; index < report_.triggers.size(); ++index)
      queue_.push_back([this, index] { measure_coverage(index); });
    queue_.run(jobs);
    measure_compilers(context_, plan_, settings_, list, jobs, report_);

    report_.sound_variants = std::ssize(variants_);
    report_.sound_seeds = static_cast<int64_t>(settings_.sound_seeds);
    std::ranges::sort(report_.named, {}, &FaultOutcome::device);
    std::ranges::sort(report_.generic, {}, [](const FaultOutcome& fault) {
      return std::tie(fault.device, fault.witness);
    });
    std::ranges::sort(report_.false_alarms, {}, [](const FalseAlarm& alarm) {
      return std::tie(alarm.case_id, alarm.device, alarm.seed);
    });
    return std::move(report_);
  }

 private:
  /// Whether the tier catches the fault. It starts a fresh worker, so that no earlier tier helps.
  bool is_caught(Device& faulty, const Subject& subject, Tier tier,
                 const std::optional<Trigger>& trigger) const {
    faulty.workers().retire();
    if (trigger) return fails_any(faulty, cases_meeting(*trigger, subject, tier), seed_);
    return std::ranges::any_of(cells_affected(subject), [&](const Subject& cell) {
      return fails_any(faulty, generate_cases(cell, tier), seed_);
    });
  }

  void measure_quick_tests(Device& faulty, const Case& witness,
                           const std::optional<Trigger>& trigger, FaultOutcome& outcome) const {
    outcome.device = faulty.name();
    outcome.witness = witness.id;
    faulty.workers().retire();
    outcome.by_baseline = fails_baseline(context_, faulty, witness.subject);
    outcome.by_smoke = is_caught(faulty, witness.subject, Tier::smoke, trigger);
  }

  /// Runs the cell's small cases, and then its large ones until one fails, and diagnoses each
  /// finding. False if there is none.
  bool run_and_diagnose(Device& faulty, const Subject& subject, Tier tier, const JsonNode& fault,
                        NamedFaultOutcome& outcome) const {
    const DeviceTarget target(faulty, subject, Mode::eager);
    Tally tally(target, false);
    faulty.workers().retire();
    std::vector<Case> cases = generate_cases(subject, tier);
    const auto large = std::stable_partition(cases.begin(), cases.end(), [](const Case& test) {
      return test.invalid || bulk_cost_of(*test.subject.spec, test.calls.front()) <= kCostOfLarge;
    });
    std::ranges::stable_sort(large, cases.end(), {}, &Case::elements);
    const auto add = [&](const CaseRun& run) { tally.add(run); };
    run_cases({&faulty}, {cases.begin(), large}, seed_, add);
    run_cases({&faulty}, {large, cases.end()}, seed_, add,
              [&] { return tally.counts().failures() == 0; });
    Report report;
    tally.results().write_to(report);
    std::erase_if(report.findings,
                  [](const Finding& finding) { return !is_failure(finding.verdict); });

    std::set<std::string> truths{outcome.expected_hypothesis};
    for (const JsonNode& name : fault.items_of("also_true")) truths.insert(name.text());
    for (Finding& finding : report.findings) {
      for (const Hypothesis& held :
           diagnose(context_, faulty, finding, Clock::now() + kTimeToDiagnose)) {
        outcome.got_expected |= held.name == outcome.expected_hypothesis;
        if (!truths.contains(held.name)) outcome.false_hypotheses.push_back(held.text);
      }
      const int64_t size = size_of(parse_case_id(context_.catalogue(), finding.case_id));
      if (!outcome.shrunk_case.empty() && size >= outcome.shrunk_size) continue;
      std::tie(outcome.shrunk_size, outcome.shrunk_case, outcome.diagnosis) =
          std::tie(size, finding.case_id, finding.diagnosis);
    }
    return !report.findings.empty();
  }

  void measure_named(const JsonNode& fault) {
    const Case witness = parse_case_id(context_.catalogue(), fault.at("witness").text());
    if (std::ranges::count(plan_.subjects(), witness.subject) == 0) return;
    const std::unique_ptr<Device> faulty =
        load_faulty(context_, {{"fault", fault.at("name").text()}});
    const bool may_need_deep = fault.find("tier").has_value();
    NamedFaultOutcome outcome{{.kind = fault.at("kind").text()}};
    outcome.witness_size = size_of(witness);
    outcome.source = optional_text(fault, "source");
    outcome.expected_hypothesis = optional_text(fault, "diagnosis");
    measure_quick_tests(*faulty, witness, std::nullopt, outcome);
    outcome.by_standard =
        run_and_diagnose(*faulty, witness.subject, Tier::standard, fault, outcome);
    if (outcome.by_standard)
      outcome.share_of_calls = share_of_calls_to_catch(*faulty, {witness.subject}, {}, seed_);
    if (may_need_deep && !outcome.by_standard && is_deep_)
      outcome.by_deep = run_and_diagnose(*faulty, witness.subject, Tier::deep, fault, outcome);
    outcome.is_deferred = may_need_deep && !outcome.by_standard && !is_deep_;
    faulty->workers().retire();
    outcome.witness_works =
        outcome.is_deferred || evidence_of(context_, *faulty, witness) == Evidence::fails;
    const std::lock_guard lock(mutex_);
    report_.named.push_back(std::move(outcome));
  }

  std::optional<GenericFault> draw_fault(size_t index, int64_t& failed_draws) const {
    const RandomKey key(settings_.fault_seed);
    if (!modelled_.empty()) {
      const size_t turn = index % kFaultsPerRound;
      if (turn >= kMutationsPerRound)
        return draw_triggered_fault(context_, modelled_, key.with("triggered").with(index));
      index = index / kFaultsPerRound * kMutationsPerRound + turn;
    }
    if (mutable_.empty()) return std::nullopt;
    return draw_generic_fault(context_, mutable_, key, index, failed_draws);
  }

  FaultOutcome outcome_of(const GenericFault& fault) const {
    const std::unique_ptr<Device> faulty = load_faulty(context_, fault.options);
    const Subject& subject = fault.witness.subject;
    FaultOutcome outcome{.kind = fault.kind,
                         .witness_works = fault.evidence != Evidence::none,
                         .is_inside_bounds = fault.evidence == Evidence::changes};
    measure_quick_tests(*faulty, fault.witness, fault.trigger, outcome);
    outcome.by_standard = is_caught(*faulty, subject, Tier::standard, fault.trigger);
    if (outcome.by_standard)
      outcome.share_of_calls =
          share_of_calls_to_catch(*faulty, cells_affected(subject), fault.trigger, seed_);
    outcome.by_deep =
        is_deep_ && !outcome.by_standard && is_caught(*faulty, subject, Tier::deep, fault.trigger);
    outcome.is_unmet =
        fault.trigger && !outcome.is_caught() &&
        cases_meeting(*fault.trigger, subject, is_deep_ ? Tier::deep : Tier::standard).empty();
    return outcome;
  }

  void measure_generic(size_t index) {
    int64_t failed_draws = 0;
    const std::optional<GenericFault> fault = draw_fault(index, failed_draws);
    FaultOutcome outcome = fault ? outcome_of(*fault) : FaultOutcome{};
    const std::lock_guard lock(mutex_);
    report_.draws_without_witness += failed_draws;
    if (fault) report_.generic.push_back(std::move(outcome));
  }

  void measure_coverage(size_t index) {
    const Subject& subject = modelled_[index];
    report_.triggers[index] =
        measure_triggers(subject, generate_cases(subject, plan_.selection().tier),
                         settings_.triggers, RandomKey(settings_.fault_seed).with("coverage"));
  }

  void measure_sound(const Subject& subject) {
    std::vector<Device*> devices;
    for (const auto& variant : variants_) {
      if (!variant->claims_covering(subject, Mode::eager).empty()) devices.push_back(variant.get());
    }
    if (devices.empty() || subject.is_graph()) return;
    const std::vector<Case> cases = generate_cases(
        subject, plan_.selection().tier == Tier::smoke ? Tier::smoke : Tier::standard);
    for (uint64_t seed = seed_; seed - seed_ < settings_.sound_seeds; ++seed) {
      run_cases(devices, cases, seed, [&](const CaseRun& run) {
        const Judgement& judgement = run.judgement();
        const std::lock_guard lock(mutex_);
        ++report_.sound_cases;
        if (!conforms(judgement.verdict) && judgement.verdict != Verdict::unconstrained)
          report_.false_alarms.push_back(
              {devices[run.target_index]->name(), seed, run.prepared.test.id, judgement.message()});
      });
    }
  }

  const RunContext& context_;
  const Plan& plan_;
  const PowerSettings& settings_;
  uint64_t seed_;
  bool is_deep_;
  /// The selected cells that model-like calls reach.
  std::vector<Subject> modelled_;
  std::vector<Subject> mutable_;
  Devices variants_;
  TaskQueue queue_;
  std::mutex mutex_;
  PowerReport report_;
};

}  // namespace

PowerReport measure_power(const RunContext& context, const Plan& plan,
                          const PowerSettings& settings, size_t jobs) {
  const Clock::time_point start = Clock::now();
  PowerReport report = Measurement(context, plan, settings).run(jobs);
  report.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return report;
}

}  // namespace opconform
