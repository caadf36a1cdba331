// Reports of runs and of sweeps.

#include "fuzz/fuzzing.hpp"
#include "reports/diff.hpp"
#include "reports/formats.hpp"
#include "reports/gates.hpp"
#include "reports/merge.hpp"
#include "reports/reader.hpp"

namespace opconform::test {
namespace {

/// The same results as another shard would give them, so that a merge has something to add.
template <class AnyReport>
AnyReport as_next_shard(AnyReport report) {
  if (auto& shards = report.run.shards)
    shards->indices = {(*shards->indices.rbegin() + 1) % shards->count};
  return report;
}

void fuzz_run(const Report& report) {
  std::vector<NamedReport> parts{{"first", report}, {"second", as_next_shard(report)}};
  Report merged = merge_reports(parts);
  apply_gates(merged);
  to_text(merged);
  report_files(merged);
  for (const Diff& diff : {diff_reports(report, merged), diff_reports(merged, report)}) {
    to_text(diff);
    to_json(diff);
  }
}

void fuzz_sweep(const SweepReport& report) {
  std::vector<Named<SweepReport>> parts{{"first", report}, {"second", as_next_shard(report)}};
  const SweepReport merged = merge_reports(parts);
  to_text(merged);
  sweep_files(merged);
}

}  // namespace

void fuzz(const std::string& input) {
  const JsonNode root = JsonNode::parse(input, "report");
  if (root.at("format").text() == "opconform-sweep") {
    fuzz_sweep(read_sweep_report(root));
  } else {
    fuzz_run(read_report(root));
  }
}

}  // namespace opconform::test
