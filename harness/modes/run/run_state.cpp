#include "harness/modes/run/run_state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/secrets/redaction.hpp"
#include "reports/formats.hpp"
#include "reports/merge.hpp"
#include "reports/reader.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

using namespace std::chrono_literals;

/// Between saves, the run goes on for this many times as long as a save took.
constexpr int kRunningPerSaving = 200;

/// Not fmt::print, which throws: a closed terminal or pipe must not end the run.
void say(const std::string& line) { std::fputs((printable(line) + "\n").c_str(), stderr); }

std::string shard_text(const Report& report) {
  const auto& shards = report.run.shards;
  return shards ? fmt::format("shard {}/{}", *shards->indices.begin(), shards->count)
                : "the whole run";
}

}  // namespace

RunState::RunState(const RunContext& context, Report blank, OutputFolder& folder, bool resume)
    : context_(context), folder_(folder), blank_(std::move(blank)) {
  if (resume && folder.holds_unfinished_run() &&
      take_up(JsonNode::read(folder.checkpoint(), kLargestReportMebibytes)))
    return;
  if (resume)
    say(folder.path().string() + " holds no unfinished run to resume, so this one starts afresh");
  folder.start_journal();
  save();
}

bool RunState::take_up(const JsonNode& saved) {
  const Report earlier = read_report(saved.at("report"));
  std::vector<std::string> differences = differences_in_setup(earlier, blank_);
  if (shard_text(earlier) != shard_text(blank_))
    differences.push_back(shard_text(blank_) + ", not " + shard_text(earlier));
  if (!differences.empty()) {
    if (!folder_.holds_unfinished_cases()) return false;
    throw InputError(
        fmt::format("cannot resume the run in {}, since this one differs: {}. Run without --resume "
                    "to start afresh",
                    folder_.path().string(), fmt::join(differences, "; ")));
  }
  for (const auto& [subject, chunks] : saved.at("done").members()) {
    const std::vector<int64_t> indices = chunks.at("chunks").integers();
    const Done& done =
        done_[subject] = {{indices.begin(), indices.end()}, chunks.at("out_of").integer()};
    subjects_done_ += static_cast<double>(done.chunks.size()) / static_cast<double>(done.out_of);
  }
  for (size_t i = 0; i < std::min(earlier.known_failures.size(), blank_.known_failures.size()); ++i)
    blank_.known_failures[i].cases = earlier.known_failures[i].cases;
  blank_.run.seconds = earlier.run.seconds;
  results_.add(earlier);
  totals_ = earlier.totals();
  folder_.continue_journal(saved.at("journal_bytes").integer());
  say("resuming after " + counted(totals_.total(), "case"));
  return true;
}

bool RunState::has_finished(const std::string& subject) const {
  const std::lock_guard lock(mutex_);
  const auto done = done_.find(subject);
  return done != done_.end() && std::ssize(done->second.chunks) == done->second.out_of;
}

bool RunState::has_finished(const std::string& subject, size_t chunk) const {
  const std::lock_guard lock(mutex_);
  const auto done = done_.find(subject);
  return done != done_.end() && done->second.chunks.contains(static_cast<int64_t>(chunk));
}

void RunState::open_cell(const CellKey& key) {
  const std::lock_guard lock(mutex_);
  results_.add(Cell{key});
}

void RunState::record(const ChunkOutcome& outcome) {
  std::vector<Results> parts;
  parts.reserve(outcome.tallies.size());
  for (const Tally& tally : outcome.tallies) parts.push_back(tally.results());
  const std::string lines = redacted_lines(outcome.journal_lines);

  const std::lock_guard lock(mutex_);
  folder_.append_to_journal(lines);
  for (const Results& part : parts) results_.add(part);
  for (const Tally& tally : outcome.tallies) {
    totals_ += tally.counts();
    for (const auto& [entry, cases] : tally.known_cases())
      blank_.known_failures[entry - context_.known_failures().data()].cases += cases;
  }
  Done& done = done_[outcome.subject];
  done.chunks.insert(static_cast<int64_t>(outcome.index));
  done.out_of = static_cast<int64_t>(outcome.chunks);
  subjects_done_ += 1.0 / static_cast<double>(outcome.chunks);
  progress_->show(
      subjects_done_ / static_cast<double>(subjects_),
      fmt::format("{}, {} failed", counted(totals_.total(), "case"), grouped(totals_.failures())),
      outcome.subject);
  if (Clock::now() >= next_save_) save();
}

Report RunState::save() {
  const Clock::time_point now = Clock::now();
  Report report = blank_;
  report.run.seconds += std::chrono::duration<double>(now - start_).count();
  results_.write_to(report);
  // What a lost device skipped is left for a resumed run to try again. So is a device that was
  // asked for and would not load: as a difference in set-up, it would make that run refuse.
  const auto is_out = [](const auto& device) {
    return device->is_lost() || (device->choice().requested && !device->is_available());
  };
  if (std::ranges::none_of(context_.devices(), is_out)) {
    std::vector<std::string> subjects;
    subjects.reserve(done_.size());
    for (const auto& [subject, done] : done_)
      subjects.push_back(fmt::format(R"("{}": {{"chunks": [{}], "out_of": {}}})", subject,
                                     fmt::join(done.chunks, ","), done.out_of));
    folder_.save_checkpoint(fmt::format(R"({{"journal_bytes": {}, "done": {{{}}}, "report": {}}})",
                                        folder_.journal_bytes(), fmt::join(subjects, ",\n"),
                                        redacted_json(to_json(report))));
  }
  next_save_ = Clock::now() +
               std::clamp<Clock::duration>(kRunningPerSaving * (Clock::now() - now), 250ms, 60s);
  return report;
}

Report RunState::close() {
  const std::lock_guard lock(mutex_);
  progress_.reset();
  return save();
}

}  // namespace opconform
