#include <fmt/format.h>

#include <algorithm>

#include "harness/cli/commands.hpp"
#include "harness/cli/report_writer.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/files/journal_merge.hpp"
#include "harness/secrets/redaction.hpp"
#include "reports/merge.hpp"
#include "reports/reader.hpp"

namespace opconform {
namespace {

struct ReportArguments {
  Paths specs;
  Paths paths;
  GateOptions gates;
  std::filesystem::path out = kDefaultOut;

  void declare(OptionSet& options) {
    declare_specs(options, specs);
    options.paths("REPORT", "Each a report.json, or the folder of one", paths);
    gates.declare(options);
    options.folder("--out", "Where to write the reports (opconform-report)", out);
  }
};

namespace fs = std::filesystem;

JsonNode json_in(const fs::path& path) {
  return JsonNode::read(report_file(path), kLargestReportMebibytes);
}

/// Each file by name, as `read` takes it, without secrets. The first has been parsed already.
template <class AnyReport>
std::vector<Named<AnyReport>> parts_of(const std::vector<fs::path>& paths, JsonNode first,
                                       AnyReport (*read)(const JsonNode&)) {
  std::vector<Named<AnyReport>> parts;
  parts.push_back({report_file(paths.front()), read(JsonNode(std::move(first)))});
  for (const fs::path& path : std::span(paths).subspan(1))
    parts.push_back({report_file(path), read(json_in(path))});
  for (const auto& [name, report] : parts) note_secrets_of(report);
  for (auto& [name, report] : parts) report = redacted(std::move(report));
  return parts;
}

ExitCode merge_and_report(const ReportArguments& arguments, const Installation& installation) {
  JsonNode first = json_in(arguments.paths.front());
  if (first.at("format").text() == "opconform-sweep") {
    if (!arguments.gates.requirement_files.empty() || !arguments.gates.recorded_file.empty())
      throw InputError(
          "--require and --record-known are for the reports of runs, and this is a sweep");
    auto parts = parts_of(arguments.paths, std::move(first), read_sweep_report);
    const SweepReport sum = merge_reports(parts);
    OutputFolder folder(arguments.out, OutputFolder::Use::sweep);
    return publish(sum, folder);
  }
  auto parts = parts_of<Report>(arguments.paths, std::move(first), read_report);
  Report report = merge_reports(parts);
  if (!std::ranges::all_of(parts, has_journal) && !arguments.gates.recorded_file.empty())
    throw InputError("--record-known needs each report.json to have its cases.jsonl beside it");
  if (!report.has_whole_journal && report.totals().failures() > 0 &&
      !arguments.gates.recorded_file.empty())
    throw InputError(
        "--record-known needs the cases that passed too, and a journal lacks them; run again with "
        "--journal all, or give --record-known to `run`");

  const Catalogue catalogue = load_catalogue(installation, arguments.specs);
  ReportWriter writer(arguments.gates, arguments.out, true, catalogue);
  merge_journals(parts, arguments.paths, writer.folder());
  return writer.publish(std::move(report));
}

}  // namespace

Command report_command() {
  return make_command("report",
                      "Merge reports, of shards or of several machines, and render every format",
                      merge_and_report);
}

}  // namespace opconform
