#include "harness/session/output_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "harness/input/input_error.hpp"

namespace opconform {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error)
    throw InputError(
        fmt::format("cannot create the folder {}: {}", folder_.string(), error.message()));
  if (access(folder_.c_str(), W_OK) == 0)
    lock_ = Descriptor(open((folder_ / ".lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (lock_.get() < 0)
    throw InputError(
        fmt::format("cannot write to the folder {}: {}", folder_.string(), std::strerror(errno)));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError(fmt::format("another run is writing to {}; choose another folder with --out",
                                 folder_.string()));
  // A run that was killed could not do this itself.
  restore_earlier_journal();
}

OutputFolder::~OutputFolder() { restore_earlier_journal(); }

void OutputFolder::restore_earlier_journal() const {
  std::error_code ignored;
  if (!fs::exists(earlier_journal(), ignored)) return;
  fs::rename(journal(), unfinished_journal(), ignored);
  fs::rename(earlier_journal(), journal(), ignored);
}

void OutputFolder::start_journal() {
  fs::remove(checkpoint());
  fs::remove(unfinished_journal());
  if (fs::exists(journal()) && fs::exists(folder_ / "report.json"))
    fs::rename(journal(), earlier_journal());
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
}

void OutputFolder::append_to_journal(std::string_view lines) {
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
  // It must not count lines that a machine going down would lose.
  sync_journal();
  replace_files(folder_, {{checkpoint().filename(), std::move(text)}});
}

void OutputFolder::finish(const Files& files) {
  sync_journal();
  replace_files(folder_, files);
  fs::remove(earlier_journal());
  journal_.close();
}

}  // namespace opconform
