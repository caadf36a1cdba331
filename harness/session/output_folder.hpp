#pragma once

#include <filesystem>

#include "harness/run/child_process.hpp"
#include "reports/files.hpp"

namespace opconform {

/// The folder that a command writes its reports to, locked against other commands. An earlier
/// report stays whole, its cases.jsonl included, unless `finish` replaces it.
class OutputFolder {
 public:
  /// Creates the folder. Throws InputError.
  explicit OutputFolder(std::filesystem::path folder);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }
  [[nodiscard]] std::filesystem::path journal() const { return folder_ / "cases.jsonl"; }
  /// For a folder that is only read, in which a later run may be going on, or have been killed.
  static std::filesystem::path journal_of_report_in(const std::filesystem::path& folder) {
    return folder / (exists(folder / kEarlierJournal) ? kEarlierJournal : "cases.jsonl");
  }
  /// Where a run keeps what --resume needs.
  [[nodiscard]] std::filesystem::path checkpoint() const { return folder_ / ".progress.json"; }

  /// Starts an empty journal, and forgets how far any earlier run came.
  void start_journal();
  /// Goes on with the journal of an unfinished run, from this many bytes. Throws InputError.
  void continue_journal(uint64_t bytes);
  [[nodiscard]] uint64_t journal_bytes() const { return journal_bytes_; }

  /// These throw std::system_error.
  void append_to_journal(std::string_view lines);
  void save_checkpoint(std::string text) const;
  void finish(const Files& files);

 private:
  static constexpr const char* kEarlierJournal = ".cases.earlier";
  void open_journal(uint64_t bytes);
  void sync_journal() const;
  void restore_earlier_journal() const;
  [[nodiscard]] std::filesystem::path earlier_journal() const { return folder_ / kEarlierJournal; }
  [[nodiscard]] std::filesystem::path unfinished_journal() const {
    return folder_ / ".cases.unfinished";
  }

  std::filesystem::path folder_;
  Descriptor lock_;
  Descriptor journal_;
  uint64_t journal_bytes_ = 0;
};

}  // namespace opconform
