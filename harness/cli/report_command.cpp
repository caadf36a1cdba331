#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "harness/cli/publication.hpp"
#include "harness/input/redaction.hpp"
#include "harness/input/report_reader.hpp"
#include "harness/judge/requirements.hpp"
#include "reports/merge.hpp"
#include "reports/plain_text.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;

fs::path journal_of(const NamedReport& part) {
  return OutputFolder::journal_of_report_in(fs::path(part.name).parent_path());
}

/// One that is there but cannot be read is an error, when it is opened.
bool has_journal(const NamedReport& part) {
  return fs::path(part.name).filename() == "report.json" &&
         fs::exists(fs::symlink_status(journal_of(part)));
}

/// Calls take(lines) for each block of whole lines. Only one journal is open at a time.
template <class Take>
void read_journal(const fs::path& file, const Take& take) {
  constexpr size_t kBlockBytes = 1 << 20;
  std::ifstream journal(file, std::ios::binary);
  std::string lines;
  for (std::string line; std::getline(journal, line);) {
    lines.append(line).push_back('\n');
    if (lines.size() >= kBlockBytes) take(std::exchange(lines, {}));
  }
  if (journal.bad() || !journal.eof())
    throw InputError(
        fmt::format("cannot read {}: {}", single_line(file.string()), std::strerror(errno)));
  take(lines);
}

bool holds_secrets(const fs::path& journal) {
  bool found = false;
  read_journal(journal, [&](const std::string& lines) { found |= redacted_lines(lines) != lines; });
  return found;
}

bool is_report_of(const fs::path& folder, const fs::path& file) {
  std::error_code absent;
  return fs::equivalent(file, folder / "report.json", absent);
}

/// Gives the folder the journal of the merged report, or refuses before anything is lost.
void merge_journals(const std::vector<NamedReport>& parts, const Arguments& arguments,
                    OutputFolder& folder) {
  const auto refusal = [&](const std::string& cause) {
    return InputError(single_line(cause) + "; choose another folder with --out");
  };
  const auto is_own = [&](const fs::path& path) {
    return is_report_of(folder.path(), report_file(path));
  };
  const bool counts_own = std::ranges::any_of(parts, is_own, &NamedReport::name);
  if (!counts_own && std::ranges::any_of(arguments.paths, is_own))
    throw refusal(
        fmt::format("the report in {} repeats another and is left out, so it would be lost",
                    folder.path().string()));
  const bool has_lines = fs::exists(folder.journal()) && !fs::is_empty(folder.journal());
  if (counts_own && parts.size() == 1 && !(has_lines && holds_secrets(folder.journal()))) return;
  if (folder.holds_unfinished_cases())
    throw refusal(folder.path().string() + " holds an interrupted run, which would be lost");

  const auto lacking = std::ranges::find_if_not(parts, has_journal);
  if (lacking != parts.end()) {
    const std::string lack = lacking->name + " has no cases.jsonl beside it";
    if (has_lines) throw refusal(lack + ", so " + folder.journal().string() + " would be lost");
    // An empty one would say that the report has no cases.
    fs::remove(folder.journal());
    folder.end_run();
    if (std::ranges::any_of(parts, has_journal))
      fmt::print(stderr, "{}, so the merged report gets none\n", single_line(lack));
    return;
  }
  folder.start_journal();
  for (const NamedReport& part : parts) {
    // By now, the folder's own journal has been set aside, and a link to it leads to the new one.
    const fs::path file = journal_of(part);
    std::error_code absent;
    const bool is_new = fs::equivalent(file, folder.journal(), absent);
    read_journal(
        is_new ? OutputFolder::journal_of_report_in(folder.path()) : file,
        [&](std::string lines) { folder.append_to_journal(redacted_lines(std::move(lines))); });
  }
}

JsonNode json_in(const fs::path& path) {
  return JsonNode::read(report_file(path), kLargestReportMebibytes);
}

/// Each file by name, as `read` takes it, without secrets. The first has been parsed already.
template <class Part, class Read>
std::vector<Part> parts_of(const std::vector<fs::path>& paths, JsonNode first, Read read) {
  std::vector<Part> parts;
  parts.push_back({report_file(paths.front()), read(JsonNode(std::move(first)))});
  for (const fs::path& path : std::span(paths).subspan(1))
    parts.push_back({report_file(path), read(json_in(path))});
  for (const auto& [name, report] : parts) note_secrets_of(report);
  for (auto& [name, report] : parts) report = redacted(std::move(report));
  return parts;
}

}  // namespace

ExitCode report_command(const Arguments& arguments) {
  JsonNode first = json_in(arguments.paths.front());
  if (first.at("format").text() == "opconform-sweep") {
    if (!arguments.requirement_files.empty() || !arguments.conditions.recorded_file.empty())
      throw InputError(
          "--require and --record-known are for the reports of runs, and this is a sweep");
    const SweepReport sum = merge_sweeps(parts_of<std::pair<std::string, SweepReport>>(
        arguments.paths, std::move(first), read_sweep_report));
    OutputFolder folder(arguments.out, OutputFolder::Use::sweep);
    return publish(sum, folder);
  }
  auto parts = parts_of<NamedReport>(arguments.paths, std::move(first),
                                     [](const JsonNode& root) { return read_report(root); });
  Report report = merge_reports(parts);
  if (!std::ranges::all_of(parts, has_journal) && !arguments.conditions.recorded_file.empty())
    throw InputError("--record-known needs each report.json to have its cases.jsonl beside it");

  const Catalogue catalogue = load_catalogue(arguments.installation, arguments.conditions.specs);
  if (report.catalogue.empty()) report.catalogue = catalogue_report(catalogue);
  Publication publication(arguments, catalogue);
  merge_journals(parts, arguments, publication.folder());
  return publication.publish(std::move(report));
}

}  // namespace opconform
