#include "harness/files/journal_merge.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "harness/secrets/redaction.hpp"
#include "reports/reader.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;

fs::path journal_of(const NamedReport& part) {
  return OutputFolder::journal_of_report_in(fs::path(part.name).parent_path());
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

}  // namespace

bool has_journal(const NamedReport& part) {
  return fs::path(part.name).filename() == "report.json" &&
         fs::exists(fs::symlink_status(journal_of(part)));
}

void merge_journals(const std::vector<NamedReport>& parts, const std::vector<fs::path>& named,
                    OutputFolder& folder) {
  const auto refusal = [&](const std::string& cause) {
    return InputError(single_line(cause) + "; choose another folder with --out");
  };
  const auto is_own = [&](const fs::path& path) {
    return is_report_of(folder.path(), report_file(path));
  };
  const bool counts_own = std::ranges::any_of(parts, is_own, &NamedReport::name);
  if (!counts_own && std::ranges::any_of(named, is_own))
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

}  // namespace opconform
