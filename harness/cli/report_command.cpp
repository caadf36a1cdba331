#include <fstream>

#include "harness/cli/publication.hpp"
#include "harness/input/report_reader.hpp"
#include "harness/judge/requirements.hpp"
#include "reports/merge.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;

/// The journal of each report, or none if one lacks it.
std::vector<std::ifstream> journals_of(const std::vector<NamedReport>& parts) {
  std::vector<std::ifstream> journals;
  for (const NamedReport& part : parts) {
    const fs::path file = part.name;
    if (file.filename() != "report.json" ||
        !journals.emplace_back(OutputFolder::journal_of_report_in(file.parent_path()),
                               std::ios::binary))
      return {};
  }
  return journals;
}

void join_journals(std::vector<std::ifstream>& journals, OutputFolder& folder) {
  folder.start_journal();
  std::string block(1 << 20, '\0');
  for (std::ifstream& journal : journals) {
    while (journal.read(block.data(), std::ssize(block)).gcount() > 0)
      folder.append_to_journal({block.data(), static_cast<size_t>(journal.gcount())});
  }
}

JsonNode json_in(const fs::path& path) {
  return JsonNode::read(report_file(path), kLargestReportMebibytes);
}

/// Each file by name, as `read` takes it. The first has been parsed already.
template <class Part, class Read>
std::vector<Part> parts_of(const std::vector<fs::path>& paths, JsonNode first, Read read) {
  std::vector<Part> parts;
  parts.push_back({report_file(paths.front()), read(JsonNode(std::move(first)))});
  for (const fs::path& path : std::span(paths).subspan(1))
    parts.push_back({report_file(path), read(json_in(path))});
  return parts;
}

}  // namespace

ExitCode report_command(const Arguments& arguments) {
  JsonNode first = json_in(arguments.paths.front());
  if (first.at("format").text() == "opconform-sweep") {
    const SweepReport sum = merge_sweeps(parts_of<std::pair<std::string, SweepReport>>(
        arguments.paths, std::move(first), read_sweep_report));
    OutputFolder folder(arguments.out);
    return publish(sum, folder);
  }
  auto parts = parts_of<NamedReport>(arguments.paths, std::move(first),
                                     [](const JsonNode& root) { return read_report(root); });
  Report report = merge_reports(parts);
  std::vector<std::ifstream> journals = journals_of(parts);
  if (journals.empty() && !arguments.record_known.empty())
    throw InputError("--record-known needs each report.json to have its cases.jsonl beside it");

  const Catalogue catalogue = load_catalogue(arguments.installation, arguments.conditions.specs);
  if (report.catalogue.empty()) report.catalogue = catalogue_report(catalogue);
  Publication publication(arguments, catalogue);
  std::error_code absent;
  const bool is_in_place =
      parts.size() == 1 && fs::equivalent(parts[0].name, arguments.out / "report.json", absent);
  if (!is_in_place && !journals.empty()) join_journals(journals, publication.folder());
  const ExitCode code = publication.publish(std::move(report));
  // It belonged to the report that has been replaced.
  if (!is_in_place && journals.empty()) fs::remove(publication.folder().journal());
  return code;
}

}  // namespace opconform
