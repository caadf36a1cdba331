#include "sample_reports.hpp"

namespace opconform::test {
namespace {

CellKey sample_key() { return {"acme", "atan", "float32", "forward", "eager"}; }

Counts sample_counts() {
  Counts counts;
  for (size_t i = 0; i < kVerdictNames.size(); ++i) counts[static_cast<Verdict>(i)] = 100 - i;
  return counts;
}

RunReport sample_run() {
  return {.opconform_version = "1.2.3",
          .seed = UINT64_MAX,
          .tier = "deep",
          .strict = true,
          .complete = false,
          .seconds = 1.5,
          .replaced_specs = {"exp"},
          .selection = {{"op", {"atan", "e*"}}},
          .specs = "5bec",
          .known = "0bad",
          .shards = Shards{3, {0, 2}, "91a0"},
          .problems = {"shard 1/3 is missing"},
          .requirements = {{{"op", {"exp"}}}}};
}

DeviceReport sample_device() {
  return {.name = "acme",
          .available = true,
          .reason = "the board is gone",
          .requested = true,
          .lost = true,
          .version = "4",
          .libraries = "blas=5",
          .instruction_set = "avx2",
          .relaxations = {"flush_subnormals"},
          .unknown_claims = {"no spec for atna"},
          .build = "b1d0",
          .claims = {{"atan", {{"forward", {{"eager", {"float32"}}}}}}},
          .failed_to_load = true,
          .declared_accuracy = {{"atan", "ulp", 40}}};
}

Cell sample_cell() {
  Cell cell{sample_key(), sample_counts()};
  cell.invalid_calls = 2;
  cell.refused_calls = 1;
  cell.implementations = {{"vector", 3}};
  cell.relaxations = {{"flush_subnormals", 4}};
  cell.declined = {{"too long", 5}};
  cell.numeric_gradient_cases = 6;
  cell.checks_off = {"input_guards"};
  cell.worst_ulp = 7.5;
  cell.bound_used = 0.25;
  cell.shapes = {{"scalar", 8}};
  cell.errors = {{-2, 0, 0.5, 4}};
  cell.coverage = {11, 9, 12, {14, 13}, {16, 15}, {"rank at most 2"}, true};
  cell.known_shares = {{"known.json /entries/1", {17, 0.01, true}}};
  cell.declared_accuracy = {{"atan", "ulp", 40, 31}};
  cell.largest = {"big", 900, 300, 2.5e-07};
  return cell;
}

Finding sample_finding() {
  Finding finding{sample_key(), Verdict::known, Kind::special_value, 18};
  finding.case_id = "shrunk";
  finding.message = "got \"1\",\nwant 2 ± 1";
  finding.diagnosis = "the tail";
  finding.replay = "opconform run";
  finding.output = "printed";
  finding.sequence_id = "two calls";
  finding.origin_id = "generated";
  finding.origin_elements = 19;
  finding.map = {"mapped", "out", {2, 3}, {"009", "090"}};
  return finding;
}

}  // namespace

Report full_report() {
  Finding harness_error{sample_key(), Verdict::error};
  harness_error.cases = 1;
  return {.run = sample_run(),
          .devices = {sample_device()},
          .ops = {{"atan", "unary", {"float32"}, {"float32"}}},
          .cells = {sample_cell()},
          .findings = {sample_finding(), harness_error},
          .known_failures = {{"known.json", "atan", "an erratum", 17, "matched", 1, "acme",
                              "https://acme.example/errata"}},
          .catalogue = {{"exp", "unary", {"float16", "float32"}, {"float32"}}},
          .missing = {{"acme", "exp", "float32", "backward", ""}},
          .budget = {{"opconform run --same-cases out"},
                     {{sample_key(), 2000, {{"deep", "0badf00d:acb"}}}}},
          .has_whole_journal = false};
}

Report report_of_a_workload() {
  Report report = full_report();
  const std::string id = "atan/float32/forward/x=3";
  report.cells.front().calls[id] = {sample_counts(), 2};
  const WorkloadCall call{"aten::atan", "atan", "float32", "forward", id, "", 2, 3, {"head"}, true};
  report.workloads = {{"model", "d1ce", {call}, {{"acme", {}}}}};
  for (const Kind kind : {Kind::value, Kind::special_value}) {
    Finding finding{sample_key(), Verdict::fail, kind, 1};
    finding.worst = {Harm::wrong_at_extremes, id, "got 0, want 1", 1};
    finding.cleared_by = {"finite_math"};
    finding.graph = {"x1: float32 [2]", "t1: float32 [2] = atan(x1)", "return t1"};
    report.findings.insert(report.findings.begin(), finding);
  }
  return report;
}

SweepReport full_sweep_report() {
  Sweep sweep{sample_key(), "approximate=tanh", "b1d0", true, sample_counts()};
  sweep.known_unverified = 2;
  sweep.implementations = {"vector"};
  sweep.worst_ulp = 7.5;
  sweep.worst = {"3", "1.3", "1.25", "worst", "opconform run 1"};
  sweep.bound_used = 1.25;
  sweep.failures = {{Verdict::crash, "crash", 3, "SIGSEGV", "first", "opconform run 2", 4}};
  sweep.specials = {{{"inf", "nan", "1.57"}, Verdict::fail}};
  sweep.binades[{true, -2}] = {6, 5, {-2, -1, 0.5, 4}};
  return {sample_run(), {sweep}};
}

}  // namespace opconform::test
