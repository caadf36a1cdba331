#pragma once

#include "reports/budget.hpp"
#include "reports/caveats.hpp"
#include "reports/json_writer.hpp"
#include "reports/sweep.hpp"
#include "reports/workload_answer.hpp"

/// The fields of report.json and sweep.json, in the order in which they are written. Writing
/// (json.cpp), reading (reader.cpp) and adding up (addition.cpp) each pass their own `list`, which
/// has these methods:
///
///   field(key, member)       It is written, read if the file has it, and added up by its type.
///   field(key, member, as)   The same, but `as` is written in its place.
///   required(key, ...)       As `field`, but a file without it is refused.
///   derived(key, as)         It is only written.
///   object(key, given, fill) A nested object, whose fields `fill` lists. Null unless `given`.
///   of(member)               The list for a member whose fields go into the same object.
///
/// `as` is a value, or a function of the whole report. A new field cannot be required, since stored
/// files lack it. In report.json it also needs an entry in schema.json.
namespace opconform {

void list_fields(const CellKey& /*key*/, const auto& list) {
  list.required("device", &CellKey::device);
  list.required("op", &CellKey::op);
  list.required("dtype", &CellKey::dtype);
  list.required("direction", &CellKey::direction);
  list.required("mode", &CellKey::mode);
}

void list_fields(const Shards& /*shards*/, const auto& list) {
  list.field("count", &Shards::count);
  list.field("indices", &Shards::indices);
  list.field("plan", &Shards::plan);
}

void list_fields(const RunReport& run, const auto& list) {
  list.required("seed", &RunReport::seed);
  list.required("tier", &RunReport::tier);
  list.required("complete", &RunReport::complete);
  list.field("seconds", &RunReport::seconds, rounded_for_json(run.seconds));
  list.field("strict", &RunReport::strict);
  list.field("opconform", &RunReport::opconform_version);
  list.field("replaced_specs", &RunReport::replaced_specs);
  list.field("selection", &RunReport::selection);
  list.field("specs", &RunReport::specs);
  list.field("known", &RunReport::known);
  list.field("shards", &RunReport::shards);
  list.field("problems", &RunReport::problems);
  list.field("requirements", &RunReport::requirements);
  list.derived("conclusion", [](const auto& report) { return conclude(report).word; });
  list.derived("reasons", [](const auto& report) { return conclude(report).reasons; });
  list.derived("exit_code", [](const auto& report) { return int{conclude(report).code}; });
}

// Runs.

void list_fields(const FigureReport& /*figure*/, const auto& list) {
  list.field("function", &FigureReport::function);
  list.field("unit", &FigureReport::unit);
  list.field("declared", &FigureReport::declared);
  list.field("measured", &FigureReport::measured);
}

void list_fields(const DeviceReport& device, const auto& list) {
  list.required("name", &DeviceReport::name);
  list.required("available", &DeviceReport::available);
  list.field("reason", &DeviceReport::reason);
  list.field("relaxations", &DeviceReport::relaxations);
  list.field("requested", &DeviceReport::requested);
  list.field("lost", &DeviceReport::lost);
  list.field("unknown_claims", &DeviceReport::unknown_claims);
  list.field("version", &DeviceReport::version);
  list.field("libraries", &DeviceReport::libraries);
  list.field("instruction_set", &DeviceReport::instruction_set);
  list.derived("conclusion", [&](const Report& report) { return conclude(report, device).word; });
  list.derived("reasons", [&](const Report& report) { return conclude(report, device).reasons; });
  list.derived("totals", [&](const Report& report) { return report.totals(device.name); });
  list.field("build", &DeviceReport::build);
  list.field("claims", &DeviceReport::claims);
  list.field("failed_to_load", &DeviceReport::failed_to_load);
  list.field("declared_accuracy", &DeviceReport::declared_accuracy,
             [&](const Report& report) { return measured_accuracy(report, device); });
}

void list_fields(const ErrorMap& /*map*/, const auto& list) {
  list.field("case", &ErrorMap::case_id);
  list.field("result", &ErrorMap::result);
  list.field("shape", &ErrorMap::shape);
  list.field("rows", &ErrorMap::rows);
}

void list_fields(const WorstCase& worst, const auto& list) {
  list.required("harm", &WorstCase::harm);
  list.field("case", &WorstCase::case_id);
  list.field("message", &WorstCase::message);
  list.field("error", &WorstCase::error);
  list.derived("summary", worst.harm_text());
}

void list_fields(const SharedCause& shared, const auto& list) {
  list.field("device", &SharedCause::device);
  list.field("declaration", &SharedCause::declaration);
  list.derived("cause", shared.cause());
  list.field("findings", &SharedCause::findings);
  list.field("ops", &SharedCause::ops);
}

void list_fields(const Finding& finding, const auto& list) {
  list_fields(static_cast<const CellKey&>(finding), list);
  list.required("verdict", &Finding::verdict);
  if (finding.verdict == Verdict::error) {
    list.derived("kind", finding.kind_name());
  } else {
    list.required("kind", &Finding::kind);
  }
  list.field("cases", &Finding::cases);
  list.field("case", &Finding::case_id);
  list.field("message", &Finding::message);
  list.field("diagnosis", &Finding::diagnosis);
  list.field("replay", &Finding::replay);
  list.field("output", &Finding::output);
  list.object("origin", true, [](const auto& origin) {
    origin.field("case", &Finding::origin_id);
    origin.field("elements", &Finding::origin_elements);
    origin.field("sequence", &Finding::sequence_id);
  });
  list.object("map", !finding.map.rows.empty(),
              [&](const auto& map) { list_fields(finding.map, map.of(&Finding::map)); });
  list.field("modules", &Finding::modules);
  list.object("worst", finding.worst.harm != Harm::unranked,
              [&](const auto& worst) { list_fields(finding.worst, worst.of(&Finding::worst)); });
  list.field("cleared_by", &Finding::cleared_by);
  list.field("graph", &Finding::graph);
}

void list_fields(const KnownFailureReport& /*known*/, const auto& list) {
  list.field("file", &KnownFailureReport::file);
  list.field("op", &KnownFailureReport::op);
  list.field("reason", &KnownFailureReport::reason);
  list.field("cases", &KnownFailureReport::cases);
  list.field("status", &KnownFailureReport::status);
  list.field("entry", &KnownFailureReport::entry);
  list.field("device", &KnownFailureReport::device);
  list.field("documented", &KnownFailureReport::documented);
}

void list_fields(const OpReport& /*op*/, const auto& list) {
  list.field("name", &OpReport::name);
  list.field("family", &OpReport::family);
  list.field("dtypes", &OpReport::dtypes);
  list.field("backward", &OpReport::backward);
}

void list_fields(const SizeCounts& /*counts*/, const auto& list) {
  list.field("offered", &SizeCounts::offered);
  list.field("verified", &SizeCounts::verified);
}

void list_fields(const Coverage& /*coverage*/, const auto& list) {
  list.field("outside_limits", &Coverage::outside_limits);
  list.field("fitted", &Coverage::fitted);
  list.field("known_unverified", &Coverage::known_unverified);
  list.field("nontrivial", &Coverage::nontrivial);
  list.field("ordinary", &Coverage::ordinary);
  list.field("limits", &Coverage::limits);
  list.field("shuts_out_ordinary_sizes", &Coverage::shuts_out_ordinary_sizes);
}

void list_fields(const KnownShare& /*share*/, const auto& list) {
  list.field("cases", &KnownShare::cases);
  list.field("ceiling", &KnownShare::ceiling);
  list.field("exceeded", &KnownShare::is_exceeded);
}

void list_fields(const CallResults& /*results*/, const auto& list) {
  list.required("counts", &CallResults::counts);
  list.field("verified", &CallResults::verified);
}

void list_fields(const Cell& cell, const auto& list) {
  list_fields(static_cast<const CellKey&>(cell), list);
  list.derived("status", kStatusNames[static_cast<size_t>(cell.status())]);
  list.field("implementations", &Cell::implementations);
  list.required("counts", &Cell::counts);
  list.field("invalid_calls", &Cell::invalid_calls);
  list.field("refused_calls", &Cell::refused_calls);
  list.field("relaxations", &Cell::relaxations);
  list.field("declined", &Cell::declined);
  list.field("numeric_gradient_cases", &Cell::numeric_gradient_cases);
  list.field("checks_off", &Cell::checks_off);
  list.field("worst_ulp", &Cell::worst_ulp, rounded_for_json(cell.worst_ulp));
  list.field("bound_used", &Cell::bound_used, rounded_for_json(cell.bound_used));
  list.field("shapes", &Cell::shapes);
  list.field("errors", &Cell::errors);
  list.object("coverage", true, [&](const auto& coverage) {
    coverage.derived("offered", cell.offered());
    coverage.derived("passed", cell.passed());
    list_fields(cell.coverage, coverage.of(&Cell::coverage));
  });
  list.field("known_shares", &Cell::known_shares);
  list.field("declared_accuracy", &Cell::declared_accuracy);
  list.object("largest", !cell.largest.case_id.empty(), [&](const auto& object) {
    const auto largest = object.of(&Cell::largest);
    largest.field("case", &LargestCase::case_id);
    largest.field("elements", &LargestCase::elements);
    largest.field("multiply_adds", &LargestCase::multiply_adds);
    largest.field("error_caught", &LargestCase::error_caught);
  });
  list.field("calls", &Cell::calls);
}

void list_fields(const WorkloadCall& /*call*/, const auto& list) {
  list.field("source", &WorkloadCall::source);
  list.field("op", &WorkloadCall::op);
  list.field("dtype", &WorkloadCall::dtype);
  list.field("direction", &WorkloadCall::direction);
  list.required("case", &WorkloadCall::case_id);
  list.field("reason", &WorkloadCall::reason);
  list.required("count", &WorkloadCall::count);
  list.field("arithmetic", &WorkloadCall::arithmetic);
  list.field("modules", &WorkloadCall::modules);
  list.field("part", &WorkloadCall::is_part);
}

void list_fields(const Amount& /*amount*/, const auto& list) {
  list.field("calls", &Amount::calls);
  list.field("arithmetic", &Amount::arithmetic);
}

void list_fields(const Obstacle& obstacle, const auto& list) {
  list.field("status", &Obstacle::status);
  list.field("subject", &Obstacle::subject);
  list_fields(obstacle.amount, list.of(&Obstacle::amount));
  list.field("case", &Obstacle::case_id);
  list.field("reason", &Obstacle::reason);
  list.field("modules", &Obstacle::modules);
}

void list_fields(const WorkloadAnswer& answer, const auto& list) {
  list.field("device", &WorkloadAnswer::device);
  list.derived("total", answer.total());
  list.field("amounts", &WorkloadAnswer::amounts);
  list.field("next", &WorkloadAnswer::next);
  list.field("statuses", &WorkloadAnswer::statuses);
}

void list_fields(const WorkloadReport& workload, const auto& list) {
  list.required("name", &WorkloadReport::name);
  list.required("digest", &WorkloadReport::digest);
  list.derived("answers", [&](const Report& report) { return answers_for(report, workload); });
  list.required("calls", &WorkloadReport::calls);
  list.required("unclaimed", &WorkloadReport::unclaimed);
}

void list_fields(const CellCases& cell, const auto& list) {
  list_fields(static_cast<const CellKey&>(cell), list);
  list.field("in_tier", &CellCases::in_tier);
  list.field("ran", &CellCases::ran);
}

void list_fields(const Report& report, const auto& list) {
  list.required("run", &Report::run);
  list.required("devices", &Report::devices);
  list.derived("totals", report.totals());
  list.required("findings", &Report::findings);
  list.derived("shared_causes", [](const auto& whole) { return shared_causes(whole); });
  list.field("missing", &Report::missing);
  list.field("workloads", &Report::workloads);
  list.object("budget", report.budget.is_given(), [](const auto& object) {
    const auto budget = object.of(&Report::budget);
    budget.derived("share", [](const auto& whole) { return share_that_ran(whole); });
    budget.derived("summary", [](const auto& whole) { return budget_text(whole); });
    budget.field("replay", &BudgetReport::replays);
    budget.derived("unreached", [](const auto& whole) { return unreached_cells(whole); });
    budget.field("cells", &BudgetReport::cells);
  });
  list.field("whole_journal", &Report::has_whole_journal);
  list.field("known_failures", &Report::known_failures);
  list.field("ops", &Report::ops);
  list.required("catalogue", &Report::catalogue);
  list.required("cells", &Report::cells);
}

// Sweeps.

using SpecialInput = decltype(Sweep::specials)::value_type;
using Binades = decltype(Sweep::binades);

/// An entry of Binades, which a file holds as an array.
struct SignedBinade : Binade {
  bool is_negative = false;
};

void list_fields(const SignedBinade& /*binade*/, const auto& list) {
  const auto worst = list.of(&Binade::worst);
  list.required("negative", &SignedBinade::is_negative);
  worst.required("from", &ErrorBin::from);
  worst.required("to", &ErrorBin::to);
  list.field("inputs", &Binade::inputs);
  list.field("wrong", &Binade::wrong);
  worst.field("error", &ErrorBin::error);
  worst.field("bound", &ErrorBin::bound);
}

void list_fields(const SweptInput& /*input*/, const auto& list) {
  list.field("x", &SweptInput::x);
  list.field("got", &SweptInput::got);
  list.field("want", &SweptInput::want);
}

void list_fields(const SpecialInput& special, const auto& list) {
  list_fields(special.first, list.of(&SpecialInput::first));
  list.required("verdict", &SpecialInput::second);
}

void list_fields(const SweepFailure& /*failure*/, const auto& list) {
  list.required("verdict", &SweepFailure::verdict);
  list.field("kind", &SweepFailure::kind);
  list.field("inputs", &SweepFailure::inputs);
  list.field("message", &SweepFailure::message);
  list.field("case", &SweepFailure::case_id);
  list.field("replay", &SweepFailure::replay);
  list.field("block", &SweepFailure::block);
}

void list_fields(const Sweep& sweep, const auto& list) {
  list_fields(static_cast<const CellKey&>(sweep), list);
  list.field("attributes", &Sweep::attributes);
  list.field("build", &Sweep::build);
  list.field("sampled", &Sweep::is_sampled);
  list.derived("exhaustive", [&](const SweepReport& report) {
    return !sweep.is_sampled && !report.run.shards && report.run.complete;
  });
  list.derived("inputs", sweep.counts.total());
  list.required("counts", &Sweep::counts);
  list.field("known_unverified", &Sweep::known_unverified);
  list.field("implementations", &Sweep::implementations);
  list.object("worst", sweep.worst_ulp > 0, [&](const auto& worst) {
    worst.required("ulp", &Sweep::worst_ulp, finite_for_json(sweep.worst_ulp));
    const auto input = worst.of(&Sweep::worst);
    list_fields(sweep.worst, input);
    input.field("case", &SweptInput::case_id);
    input.field("replay", &SweptInput::replay);
  });
  list.field("bound_used", &Sweep::bound_used, rounded_for_json(sweep.bound_used));
  list.field("failures", &Sweep::failures);
  list.field("specials", &Sweep::specials);
  list.field("binades", &Sweep::binades);
}

void list_fields(const SweepReport& /*report*/, const auto& list) {
  list.required("run", &SweepReport::run);
  list.required("sweeps", &SweepReport::sweeps);
}

}  // namespace opconform
