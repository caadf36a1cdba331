#include "harness/modes/power/compilers.hpp"

#include <list>
#include <mutex>

#include "harness/case/graph_case.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/modes/explain/diagnosis.hpp"
#include "harness/modes/power/faulty_runs.hpp"
#include "harness/pipeline/tally.hpp"
#include "harness/pipeline/task_queue.hpp"

namespace opconform {
namespace {

constexpr std::chrono::seconds kTimeToShrinkGraph{120};

/// The graphs of one cell. Every compiler of `faulty` has the same claim, and so the same graphs.
struct CellGraphs {
  Subject subject;
  std::vector<CompactCase> graphs;
};

std::unique_ptr<Device> load_compiler(const RunContext& context, const std::string& name) {
  return load_faulty(context, {{"compiler", name}});
}

void run_graphs(const std::vector<Device*>& compilers, const CellGraphs& cell, uint64_t seed,
                const Observer& observe) {
  for (const std::vector<CompactCase>& chunk : cut_into_chunks(cell.graphs))
    run_cases(compilers, expanded(chunk), seed, observe);
}

/// The worst finding of a cell, as a run would report it.
std::optional<Finding> finding_in(const RunContext& context, Device& compiler,
                                  const CellGraphs& cell) {
  const DeviceTarget target(compiler, cell.subject, Mode::graph);
  Tally tally(target, false);
  run_graphs({&compiler}, cell, context.conditions().seed,
             [&](const CaseRun& run) { tally.add(run); });
  Report report;
  tally.results().write_to(report);
  if (report.findings.empty() || !is_failure(report.findings.front().verdict)) return std::nullopt;
  diagnose(context, compiler, report.findings.front(),
           std::chrono::steady_clock::now() + kTimeToShrinkGraph);
  return report.findings.front();
}

NamedFaultOutcome outcome_of_rewrite(const RunContext& context, const JsonNode& rewrite,
                                     const Case& witness, std::vector<const CellGraphs*> cells,
                                     Device& sound) {
  const uint64_t seed = context.conditions().seed;
  const std::unique_ptr<Device> compiler = load_compiler(context, rewrite.at("name").text());
  NamedFaultOutcome outcome{{.device = compiler->name(),
                             .kind = rewrite.at("kind").text(),
                             .witness = witness.id,
                             .witness_works = fails_any(*compiler, {witness}, seed) &&
                                              !fails_any(sound, {witness}, seed)}};
  outcome.source = rewrite.at("source").text();
  outcome.witness_size = std::ssize(witness.graph->steps);
  std::stable_partition(cells.begin(), cells.end(), [&](const CellGraphs* cell) {
    return cell->subject == witness.subject.of_cell();
  });
  for (const CellGraphs* cell : cells) {
    const size_t in_smoke =
        std::min(graphs_in_tier(cell->subject, Tier::smoke), cell->graphs.size());
    const auto smoke = std::span(cell->graphs).first(in_smoke);
    outcome.by_smoke = outcome.by_smoke || fails_any(*compiler, expanded(smoke), seed);
    const std::optional<Finding> finding =
        outcome.by_standard ? std::nullopt : finding_in(context, *compiler, *cell);
    if (!finding) continue;
    outcome.by_standard = true;
    outcome.shrunk_case = finding->case_id;
    outcome.shrunk_size =
        std::ssize(parse_case_id(context.catalogue(), finding->case_id).graph->steps);
    outcome.diagnosis = finding->diagnosis;
  }
  return outcome;
}

}  // namespace

void measure_compilers(const RunContext& context, const Plan& plan, const PowerSettings& settings,
                       const JsonNode& list, size_t jobs, PowerReport& report) {
  const bool has_work = !settings.no_named || settings.sound_seeds > 0;
  if (!has_work || std::ranges::none_of(plan.subjects(), &Subject::is_graph)) return;
  Devices sound;
  std::vector<Device*> all_sound;
  for (const JsonNode& name : list.at("compilers").items())
    all_sound.push_back(sound.emplace_back(load_compiler(context, name.text())).get());
  std::list<CellGraphs> graphs;
  std::vector<const CellGraphs*> cells;
  for (const Subject& subject : plan.subjects()) {
    if (subject.is_graph())
      cells.push_back(&graphs.emplace_back(CellGraphs{
          subject,
          plan.graphs_for(subject, sound.front()->claims_covering(subject, Mode::graph))}));
  }

  std::mutex mutex;
  TaskQueue queue;
  for (const JsonNode& rewrite :
       settings.no_named ? std::vector<JsonNode>{} : list.at("rewrites").items()) {
    const Case witness = parse_case_id(context.catalogue(), rewrite.at("witness").text());
    if (std::ranges::count(plan.subjects(), witness.subject.of_cell()) == 0) continue;
    queue.push_back([&, rewrite, witness] {
      NamedFaultOutcome outcome =
          outcome_of_rewrite(context, rewrite, witness, cells, *sound.front());
      const std::lock_guard lock(mutex);
      report.rewrites.push_back(std::move(outcome));
    });
  }
  for (uint64_t more = 0; more < settings.sound_seeds; ++more) {
    for (const CellGraphs* cell : cells) {
      queue.push_back([&, cell, seed = context.conditions().seed + more] {
        run_graphs(all_sound, *cell, seed, [&](const CaseRun& run) {
          const Judgement& judgement = run.judgement();
          const std::lock_guard lock(mutex);
          report.sound_graphs += run.target_index == 0 ? 1 : 0;
          report.unconstrained_graphs +=
              run.target_index == 0 && judgement.verdict == Verdict::unconstrained ? 1 : 0;
          if (!conforms(judgement.verdict) && judgement.verdict != Verdict::unconstrained)
            report.false_alarms.push_back({all_sound[run.target_index]->name(), seed,
                                           run.prepared.test.id, judgement.message()});
        });
      });
    }
  }
  queue.run(jobs);
  report.sound_compilers = std::ssize(sound);
  std::ranges::sort(report.rewrites, {}, &FaultOutcome::device);
}

}  // namespace opconform
