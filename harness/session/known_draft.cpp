#include "harness/session/known_draft.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "harness/input/text.hpp"
#include "harness/judge/patterns.hpp"
#include "harness/run/child_process.hpp"
#include "reports/files.hpp"
#include "reports/footprint.hpp"
#include "reports/glob.hpp"
#include "reports/json_text.hpp"
#include "reports/wording.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr size_t kMostCasesListed = 12;
constexpr size_t kLargestMebibytes = 16;
constexpr std::string_view kEmptyFile =
    "{\"format\": \"opconform-known\", \"version\": 1, \"entries\": [\n]}\n";

/// The parts of a case id after its cell, each with the sign that leads it, as in ":stepped".
Words traits_of(const std::string& id) {
  Words traits;
  int slashes = 0;
  for (const char c : id) {
    slashes += c == '/' ? 1 : 0;
    if (slashes < 3) continue;
    if (c == '/' || c == ':') traits.emplace_back();
    traits.back() += c;
  }
  return traits;
}

/// The failures of one kind in one cell, in either mode.
class Cluster {
 public:
  void add(const JsonNode& line, const JsonNode& saved) {
    Footprint footprint;
    for (const JsonNode& name : saved.at("implementations").items())
      footprint.implementations.insert(name.text());
    if (const auto where = saved.find("where")) {
      for (const auto& [input, intervals] : where->members()) {
        for (const JsonNode& interval : intervals.items())
          footprint.where[input].add(interval.one_or_more().front().number(),
                                     interval.one_or_more().back().number());
      }
    }
    footprint_.add(footprint);
    modes_.insert(line.at("mode").text());
    ids_.insert(line.at("id").text());
  }

  /// The keys that narrow an entry, beyond its cell.
  void narrow(Json& entry) const {
    entry["mode"] = modes_;
    for (const std::string& name : footprint_.implementations)
      entry["implementation"].push_back(glob_for(name));
    if (footprint_.implementations == std::set<std::string>{""}) entry.erase("implementation");
    for (const auto& [input, values] : footprint_.where)
      entry["where"][input] = Json::parse(values.to_json());
    if (ids_.size() <= kMostCasesListed && footprint_.where.empty()) {
      for (const std::string& id : ids_) entry["case"].push_back(glob_for(id));
    } else if (const std::string shared = shared_traits(); !shared.empty()) {
      entry["case"] = shared + "*";
    }
  }

 private:
  /// A glob of the traits that all ids have, in the same order.
  [[nodiscard]] std::string shared_traits() const {
    Words shared = traits_of(*ids_.begin());
    for (const std::string& id : ids_) {
      const Words traits = traits_of(id);
      auto next = traits.begin();
      Words kept;
      for (std::string& trait : shared) {
        const auto found = std::find(next, traits.end(), trait);
        if (found == traits.end()) continue;
        next = found + 1;
        kept.push_back(std::move(trait));
      }
      shared = std::move(kept);
    }
    std::string pattern;
    for (const std::string& trait : shared) pattern += "*" + glob_for(trait);
    return pattern;
  }

  Footprint footprint_;
  std::set<std::string> modes_;
  std::set<std::string> ids_;
};

/// By cell, without its mode, and kind.
using Clusters = std::map<std::pair<CellKey, std::string>, Cluster>;

Clusters clusters_in(const fs::path& journal) {
  Clusters clusters;
  std::ifstream lines(journal);
  for (std::string text; std::getline(lines, text);) {
    if (text.find(R"(,"footprints":)") == std::string::npos) continue;
    const JsonNode line = JsonNode::parse(text, journal);
    const CellKey cell{line.at("device").text(), line.at("op").text(), line.at("dtype").text(),
                       line.at("direction").text()};
    for (const auto& [kind, footprint] : line.at("footprints").members())
      clusters[{cell, kind}].add(line, footprint);
  }
  return clusters;
}

CellKey without_mode(CellKey cell) {
  cell.mode.clear();
  return cell;
}

Json entry_for(const CellKey& cell, const std::string& kind, const Cluster& cluster,
               const Report& report) {
  Json entry{{"op", cell.op},
             {"kind", kind},
             {"device", glob_for(cell.device)},
             {"dtype", cell.dtype},
             {"direction", cell.direction}};
  cluster.narrow(entry);
  const auto device = std::ranges::find(report.devices, cell.device, &DeviceReport::name);
  if (device != report.devices.end() && !split(device->libraries, ' ').empty())
    entry["library"] = glob_for(split(device->libraries, ' ').front());
  const auto finding = std::ranges::find_if(report.findings, [&](const Finding& one) {
    return is_failure(one.verdict) && one.kind_name() == kind && without_mode(one) == cell;
  });
  entry["reason"] =
      "TODO: say why this is accepted. " +
      (finding == report.findings.end() ? "" : printable(finding->message.substr(0, 200)));
  return entry;
}

/// Each entry as text, without its reason, which a user will have rewritten.
std::set<std::string> entries_in(const std::string& text, const fs::path& file) {
  std::set<std::string> entries;
  for (const JsonNode& node : read_entries(JsonNode::parse(text, file), "opconform-known")) {
    static_cast<void>(node.at("reason"));
    Json entry = Json::parse(node.canonical());
    entry.erase("reason");
    entries.insert(one_line(entry));
  }
  return entries;
}

/// Just after the bracket that opens the entries, which is the first in no comment or string, and
/// after any comment that ends its line.
size_t start_of_entries(const std::string& text) {
  size_t at = text.find('[');
  while (at != std::string::npos && !Json::accept(text.substr(0, at + 1) + "]}", true))
    at = text.find('[', at + 1);
  const size_t next = text.find_first_not_of(" \t", at + 1);
  return text.compare(next, 2, "//") == 0 ? text.find_first_of("\r\n", next) : at + 1;
}

/// An empty file, as from mktemp, counts as a new one.
std::string text_of(const fs::path& file) {
  const std::string text = fs::exists(file) ? read_file(file, kLargestMebibytes) : "";
  return text.empty() ? std::string(kEmptyFile) : text;
}

/// Drafts from a journal that lacks failures would look complete, and not be.
void check_coverage(const Clusters& clusters, const Report& report, const fs::path& journal) {
  for (const Finding& finding : report.findings) {
    if (is_failure(finding.verdict) &&
        !clusters.contains({without_mode(finding), finding.kind_name()}))
      throw InputError(
          fmt::format("--record-known: {} does not describe the failures of {} on {}; run it again",
                      journal.string(), finding.text(), finding.device));
  }
}

}  // namespace

KnownDraft::KnownDraft(const fs::path& file) : file_(fs::weakly_canonical(fs::absolute(file))) {
  entries_in(text_of(file_), file);
  if (access(file_.parent_path().c_str(), W_OK) != 0)
    throw InputError(
        fmt::format("--record-known: cannot write {}: {}", file.string(), std::strerror(errno)));
}

int64_t KnownDraft::record(const Report& report, const fs::path& journal) const {
  const Clusters clusters = clusters_in(journal);
  check_coverage(clusters, report, journal);
  // Runs of several devices may record into one file at once.
  const Descriptor folder(open(file_.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  flock(folder.get(), LOCK_EX);
  std::string text = text_of(file_);
  const std::string new_line = text.find("\r\n") == std::string::npos ? "\n  " : "\r\n  ";
  const std::set<std::string> present = entries_in(text, file_);
  Words drafts;
  for (const auto& [key, cluster] : clusters) {
    const Json entry = entry_for(key.first, key.second, cluster, report);
    Json without_reason = entry;
    without_reason.erase("reason");
    if (!present.contains(one_line(without_reason))) drafts.push_back(new_line + one_line(entry));
  }
  text.insert(start_of_entries(text), fmt::format("{}{}", fmt::join(drafts, ","),
                                                  drafts.empty() || present.empty() ? "" : ","));
  replace_files(file_.parent_path(), {{file_.filename(), text}});
  return std::ssize(drafts);
}

}  // namespace opconform
