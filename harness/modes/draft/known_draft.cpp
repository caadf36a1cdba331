#include "harness/modes/draft/known_draft.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "harness/device/child_process.hpp"
#include "harness/modes/draft/ceilings.hpp"
#include "harness/modes/draft/known_text.hpp"
#include "harness/modes/draft/narrowing.hpp"
#include "text/digest.hpp"
#include "text/files.hpp"
#include "text/glob.hpp"
#include "text/plain_text.hpp"
#include "text/strings.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestExample = 200;

CellKey without_mode(CellKey cell) {
  cell.mode.clear();
  return cell;
}

/// A share of a few chosen cases says nothing of a cell's.
bool has_whole_cells(const Report& report) {
  return !report.run.selection.contains("case") && !report.run.selection.contains("max-shapes") &&
         !report.budget.is_given() && !report.run.shards && report.run.complete;
}

/// Whichever of "max_error" and "max_share" the entry lacks. The entry may be empty.
Json ceilings_for(const Json& entry, const CeilingDraft& draft, const Report& report) {
  Json ceilings = Json::object();
  if (const Json error = draft.max_error(); !error.is_null() && !entry.contains("max_error"))
    ceilings["max_error"] = error;
  if (draft.has_matched() && has_whole_cells(report) && !entry.contains("max_share"))
    ceilings["max_share"] = draft.max_share();
  return ceilings;
}

/// A message of this failure. One from the run itself is preferred, since the user has seen it.
std::string example_of(const CellKey& cell, const std::string& kind,
                       const std::vector<Observation>& seen, const Report& report) {
  const auto finding = std::ranges::find_if(report.findings, [&](const Finding& one) {
    return is_failure(one.verdict) && one.kind_name() == kind && without_mode(one) == cell;
  });
  if (finding != report.findings.end()) return finding->message;
  return "In a further run: " + std::ranges::find_if(seen, [&](const Observation& one) {
                                  return one.to_draft(kind);
                                })->message;
}

Json entry_for(const CellKey& cell, const std::string& kind, const std::vector<Observation>& seen,
               const Report& report, const Catalogue& catalogue) {
  Json entry{{"op", cell.op},
             {"kind", kind},
             {"device", glob_for(cell.device)},
             {"dtype", cell.dtype},
             {"direction", cell.direction}};
  narrow_entry(seen, kind, catalogue, entry);
  const auto device = std::ranges::find(report.devices, cell.device, &DeviceReport::name);
  if (device != report.devices.end() && !split(device->libraries, ' ').empty())
    entry["library"] = glob_for(split(device->libraries, ' ').front());
  CeilingDraft ceilings;
  ceilings.add_cell(seen, [&](const Observation& one) {
    const Footprint* footprint = one.to_draft(kind);
    return footprint == nullptr ? nullptr : &footprint->error;
  });
  entry.update(ceilings_for({}, ceilings, report));
  entry["reason"] = "TODO: say why this is accepted. " +
                    printable(example_of(cell, kind, seen, report).substr(0, kLongestExample));
  return entry;
}

/// Entries are compared without their reasons, which a user will have rewritten.
std::string without_reason(Json entry) {
  entry.erase("reason");
  return one_line(entry);
}

std::set<std::string> digests_of_entries_lacking_ceilings(const KnownText& known) {
  std::set<std::string> digests;
  for (const JsonNode& entry : known.entries()) {
    if (!entry.find("max_error") || !entry.find("max_share"))
      digests.insert(digest(entry.canonical()));
  }
  return digests;
}

/// Adds the ceilings that entries lack, and returns a line for each entry that got any.
std::string add_ceilings(const Observations& observations, const Report& report, KnownText& known) {
  std::string lines;
  for (size_t i = 0; i < known.entries().size(); ++i) {
    const std::string entry = known.entries()[i].canonical();
    const std::string own = digest(entry);
    CeilingDraft draft;
    for (const auto& [cell, seen] : observations) {
      draft.add_cell(seen, [&](const Observation& one) {
        const auto found = one.recorded.find(own);
        return found == one.recorded.end() ? nullptr : &found->second;
      });
    }
    const Json ceilings = ceilings_for(Json::parse(entry), draft, report);
    if (ceilings.empty()) continue;
    known.extend(i, ceilings);
    lines += fmt::format("  /entries/{} gets the ceilings {}\n", i, one_line(ceilings));
  }
  return lines;
}

/// Drafts from a journal that lacks failures would look complete, and not be.
void check_coverage(const Observations& observations, const Report& report,
                    const fs::path& journal) {
  for (const Finding& finding : report.findings) {
    const auto cell = observations.find(without_mode(finding));
    const auto describes = [&](const Observation& seen) {
      return seen.footprints.contains(finding.kind_name());
    };
    if (is_failure(finding.verdict) &&
        (cell == observations.end() || std::ranges::none_of(cell->second, describes)))
      throw InputError(
          fmt::format("--record-known: {} does not describe the failures of {} on {}; run it again",
                      journal.string(), finding.text(), finding.device));
  }
}

/// Cells whose every failure an entry with all its ceilings matches need no probes.
void drop_settled_cells(const std::set<std::string>& lacking, Observations& observations) {
  const auto needs_ceiling = [&](const Observation& seen) {
    return std::ranges::any_of(seen.recorded,
                               [&](const auto& entry) { return lacking.contains(entry.first); });
  };
  std::erase_if(observations, [&](const auto& cell) {
    return kinds_to_draft(cell.second).empty() && std::ranges::none_of(cell.second, needs_ceiling);
  });
}

}  // namespace

KnownDraft::KnownDraft(const fs::path& file, const Catalogue& catalogue)
    : name_(file), file_(fs::weakly_canonical(fs::absolute(file))), catalogue_(catalogue) {
  static_cast<void>(KnownText(file));
  if (access(file_.parent_path().c_str(), W_OK) != 0)
    throw InputError(
        fmt::format("--record-known: cannot write {}: {}", file.string(), std::strerror(errno)));
}

std::string KnownDraft::record(const Report& report, const fs::path& journal,
                               const Probing* probing) const {
  const std::set<std::string> lacking = digests_of_entries_lacking_ceilings(KnownText(file_));
  Observations observations = read_observations(journal, lacking);
  check_coverage(observations, report, journal);
  drop_settled_cells(lacking, observations);
  const bool is_probed =
      observations.empty() || (probing != nullptr && probing->extend(observations, report));
  std::vector<Json> drafts;
  for (const auto& [cell, seen] : observations) {
    for (const std::string& kind : kinds_to_draft(seen))
      drafts.push_back(entry_for(cell, kind, seen, report, catalogue_));
  }

  // Runs of several devices may record into one file at once.
  const Descriptor folder(open(file_.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  flock(folder.get(), LOCK_EX);
  KnownText known(file_);
  std::set<std::string> present;
  for (const JsonNode& entry : known.entries())
    present.insert(without_reason(Json::parse(entry.canonical())));
  std::erase_if(drafts, [&](const Json& entry) { return present.contains(without_reason(entry)); });
  for (const Json& entry : drafts) known.add(entry);
  const std::string ceilings = add_ceilings(observations, report, known);
  replace_files(file_.parent_path(), {{file_.filename(), known.text()}});
  return fmt::format(
      "Drafted {} in {}\n{}{}", counted(std::ssize(drafts), "known failure"),
      single_line(name_.string()), ceilings,
      is_probed ? "" : "  Not all were tried with other seeds, so they may not hold on those\n");
}

}  // namespace opconform
