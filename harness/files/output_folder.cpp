#include "harness/files/output_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "harness/files/own_files.hpp"
#include "reports/reader.hpp"

namespace opconform {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(fs::path folder, Use use) : folder_(std::move(folder)), use_(use) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error)
    throw InputError(
        fmt::format("cannot create the folder {}: {}", folder_.string(), error.message()));
  // A folder that is refused gets no lock file.
  const bool has_lock = fs::exists(folder_ / ".lock", error);
  if (has_lock) lock(0);
  check_files();
  if (!has_lock) lock(O_CREAT);
  if (use_ != Use::run) return;
  // A run that was killed could not do this itself.
  restore_earlier_journal();
  find_unfinished_run();
}

OutputFolder::~OutputFolder() {
  if (use_ == Use::run) restore_earlier_journal();
}

void OutputFolder::lock(int flags) {
  if (access(folder_.c_str(), W_OK) == 0)
    lock_ = Descriptor(open((folder_ / ".lock").c_str(),
                            flags | O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666));
  if (lock_.get() < 0)
    throw InputError(
        fmt::format("cannot write to the folder {}: {}", folder_.string(), std::strerror(errno)));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError(fmt::format("another run is writing to {}; choose another folder with --out",
                                 folder_.string()));
}

void OutputFolder::check_files() const {
  using Names = std::vector<fs::path>;
  for (const fs::path& name : use_ == Use::sweep ? Names{"sweep.json", "sweep.html"}
                                                 : Names{"report.json", "report.html", "junit.xml",
                                                         "summary.md", checkpoint().filename()}) {
    check_replaceable(folder_ / name);
    check_replaceable(draft_of(folder_ / name));
  }
  if (use_ == Use::sweep) return;
  for (const fs::path& file : {journal(), earlier_journal(), unfinished_journal()})
    check_replaceable(file);
}

void OutputFolder::find_unfinished_run() {
  if (!fs::exists(checkpoint())) return;
  try {
    const JsonNode saved = JsonNode::read(checkpoint(), kLargestReportMebibytes);
    // Progress can outlive its run, as when that is killed just after writing its report.
    if (fs::exists(folder_ / "report.json") && !fs::exists(unfinished_journal())) {
      const JsonNode report = JsonNode::read(folder_ / "report.json", kLargestReportMebibytes);
      if (report.at("run").at("complete").flag() &&
          report.at("totals").canonical() == saved.at("report").at("totals").canonical()) {
        end_run();
        return;
      }
    }
    // Cases that simply pass may have left no line.
    const auto totals = saved.at("report").at("totals").members();
    unfinished_has_cases_ =
        std::ranges::any_of(totals, [](const auto& count) { return count.second.integer() > 0; });
  } catch (const InputError&) {
    // A damaged file must not keep a new run out. Resuming reads it again, and names the fault.
    unfinished_has_cases_ = false;
  }
}

void OutputFolder::restore_earlier_journal() const {
  std::error_code ignored;
  if (!fs::exists(earlier_journal(), ignored)) return;
  fs::rename(journal(), unfinished_journal(), ignored);
  fs::rename(earlier_journal(), journal(), ignored);
}

void OutputFolder::start_journal() {
  if (!holds_unfinished_cases()) discard_earlier_run();
}

void OutputFolder::discard_earlier_run() {
  fs::remove(checkpoint());
  fs::remove(unfinished_journal());
  if (fs::exists(journal()) && fs::exists(folder_ / "report.json"))
    fs::rename(journal(), earlier_journal());
  fs::remove(journal());
  open_journal(0);
}

void OutputFolder::continue_journal(uint64_t bytes) {
  const bool is_set_aside = fs::exists(unfinished_journal());
  const fs::path own = is_set_aside ? unfinished_journal() : journal();
  if (!fs::exists(own) || fs::file_size(own) < bytes)
    throw InputError(
        fmt::format("cannot resume: {} has lost lines. Run without --resume", journal().string()));
  if (is_set_aside) {
    if (fs::exists(journal())) fs::rename(journal(), earlier_journal());
    fs::rename(own, journal());
  }
  open_journal(bytes);
}

void OutputFolder::open_journal(uint64_t bytes) {
  journal_ = Descriptor(open(journal().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (journal_.get() < 0 || ftruncate(journal_.get(), static_cast<off_t>(bytes)) != 0)
    throw InputError(fmt::format("cannot write {}: {}", journal().string(), std::strerror(errno)));
  journal_bytes_ = bytes;
  unfinished_has_cases_.reset();
}

void OutputFolder::append_to_journal(std::string_view lines) {
  if (holds_unfinished_cases()) discard_earlier_run();
  while (!lines.empty()) {
    const ssize_t written = write(journal_.get(), lines.data(), lines.size());
    if (written < 0)
      throw std::system_error(errno, std::generic_category(), "cannot write " + journal().string());
    lines.remove_prefix(written);
    journal_bytes_ += written;
  }
}

void OutputFolder::sync_journal() const {
  if (journal_.get() >= 0 && fdatasync(journal_.get()) != 0 && errno != EINVAL)
    throw std::system_error(errno, std::generic_category(), "cannot write " + journal().string());
}

void OutputFolder::save_checkpoint(std::string text) const {
  if (holds_unfinished_cases()) return;
  // It must not count lines that a machine going down would lose.
  sync_journal();
  replace_files(folder_, {{checkpoint().filename(), std::move(text)}});
}

void OutputFolder::finish(const Files& files) {
  sync_journal();
  replace_files(folder_, files);
  if (use_ == Use::run) fs::remove(earlier_journal());
  journal_.close();
}

void OutputFolder::end_run() const { fs::remove(checkpoint()); }

}  // namespace opconform
