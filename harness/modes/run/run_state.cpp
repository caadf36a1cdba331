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
  if (blank_.has_whole_journal && !earlier.has_whole_journal)
    differences.emplace_back("--journal all, which --record-known implies");
  if (!differences.empty()) {
    if (!folder_.holds_unfinished_cases()) return false;
    throw InputError(
        fmt::format("cannot resume the run in {}, since this one differs: {}. Run without --resume "
                    "to start afresh",
                    folder_.path().string(), fmt::join(differences, "; ")));
  }
  for (const auto& [subject, chunks] : saved.at("done").members()) {
    const std::vector<int64_t> indices = chunks.at("chunks").integers();
    Done& done = done_[subject] = {{indices.begin(), indices.end()}, chunks.at("out_of").integer()};
    subjects_done_ += static_cast<double>(done.chunks.size()) / static_cast<double>(done.out_of);
    // Pairs of a chunk and its cases that have run.
    const std::vector<JsonNode> begun = chunks.items_of("begun");
    for (size_t i = 0; i + 1 < begun.size(); i += 2)
      done.begun[begun[i].integer()] = begun[i + 1].integer();
  }
  for (size_t i = 0; i < std::min(earlier.known_failures.size(), blank_.known_failures.size()); ++i)
    blank_.known_failures[i].cases = earlier.known_failures[i].cases;
  blank_.run.seconds = earlier.run.seconds;
  results_.add(earlier);
  totals_ = earlier.totals();
  has_cases_ = totals_.total() > 0;
  has_failures_ = totals_.failures() > 0;
  budget_ = read_record(earlier.budget);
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

size_t RunState::cases_done(const std::string& subject, size_t chunk) const {
  const std::lock_guard lock(mutex_);
  const auto done = done_.find(subject);
  if (done == done_.end()) return 0;
  const auto begun = done->second.begun.find(static_cast<int64_t>(chunk));
  return begun == done->second.begun.end() ? 0 : begun->second;
}

CellRecord RunState::record_of(const CellKey& cell) const {
  const std::lock_guard lock(mutex_);
  const auto found = budget_.find(cell);
  return found == budget_.end() ? CellRecord{} : found->second;
}

double RunState::seconds() const {
  return blank_.run.seconds + std::chrono::duration<double>(Clock::now() - start_).count();
}

void RunState::open_cell(const CellKey& key) {
  const std::lock_guard lock(mutex_);
  results_.add(Cell{key});
}

void RunState::note_cases_in_tier(const CellKey& cell, int64_t count) {
  const std::lock_guard lock(mutex_);
  int64_t& noted = budget_[cell].in_tier;
  noted = std::max(noted, count);
}

void RunState::record(const SliceOutcome& outcome, const ChunkPlace& place, size_t cases_done) {
  add(outcome, place.subject, [&] {
    const auto index = static_cast<int64_t>(place.index);
    Done& done = done_[place.subject];
    done.out_of = static_cast<int64_t>(place.chunks);
    const int64_t before = std::exchange(done.begun[index], static_cast<int64_t>(cases_done));
    subjects_done_ += static_cast<double>(done.begun[index] - before) /
                      static_cast<double>(place.cases * place.chunks);
    if (cases_done < place.cases) return;
    done.begun.erase(index);
    done.chunks.insert(index);
  });
}

void RunState::record(const SliceOutcome& outcome, const std::vector<RanCases>& ran,
                      const std::string& subject) {
  add(outcome, subject, [&] {
    for (const RanCases& cases : ran) {
      CaseSet& set = budget_[cases.cell].ran[cases.tier];
      set.digest = cases.digest;
      for (const size_t position : cases.positions) set.add(position);
    }
  });
}

void RunState::add(const SliceOutcome& outcome, const std::string& subject,
                   const std::function<void()>& note_progress) {
  std::vector<Results> parts;
  parts.reserve(outcome.cells.size());
  Counts counts;
  for (const CellOutcome& cell : outcome.cells) {
    parts.push_back(cell.tally.results());
    counts += cell.tally.counts();
  }
  const std::string lines = redacted_lines(outcome.journal_lines);

  const std::lock_guard lock(mutex_);
  if (counts.total() > 0) folder_.append_to_journal(lines);
  for (const Results& part : parts) results_.add(part);
  for (const CellOutcome& cell : outcome.cells) {
    for (const auto& [entry, cases] : cell.tally.known_cases())
      blank_.known_failures[entry - context_.known_failures().data()].cases += cases;
  }
  totals_ += counts;
  has_cases_ = totals_.total() > 0;
  if (counts.failures() > 0) has_failures_ = has_new_failures_ = true;
  note_progress();
  progress_->show(
      share_done_ ? share_done_() : subjects_done_ / static_cast<double>(subjects_),
      fmt::format("{}, {} failed", counted(totals_.total(), "case"), grouped(totals_.failures())),
      subject);
  if (Clock::now() >= next_save_) save();
}

std::string RunState::done_as_json() const {
  std::vector<std::string> subjects;
  subjects.reserve(done_.size());
  for (const auto& [subject, done] : done_) {
    std::vector<int64_t> begun;
    for (const auto& [chunk, cases] : done.begun) begun.insert(begun.end(), {chunk, cases});
    subjects.push_back(fmt::format(R"("{}": {{"chunks": [{}], "out_of": {}, "begun": [{}]}})",
                                   subject, fmt::join(done.chunks, ","), done.out_of,
                                   fmt::join(begun, ",")));
  }
  return fmt::format("{{{}}}", fmt::join(subjects, ",\n"));
}

Report RunState::save() {
  const Clock::time_point now = Clock::now();
  Report report = blank_;
  report.run.seconds = seconds();
  results_.write_to(report);
  write_record(budget_, report.budget);
  // What a lost device skipped is left for a resumed run to try again. So is a device that was
  // asked for and would not load: as a difference in set-up, it would make that run refuse.
  const auto is_out = [](const auto& device) {
    return device->is_lost() || (device->choice().requested && !device->is_available());
  };
  if (std::ranges::none_of(context_.devices(), is_out)) {
    folder_.save_checkpoint(fmt::format(R"({{"journal_bytes": {}, "done": {}, "report": {}}})",
                                        folder_.journal_bytes(), done_as_json(),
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
