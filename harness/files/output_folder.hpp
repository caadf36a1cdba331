#pragma once

#include <filesystem>
#include <optional>

#include "harness/files/descriptor.hpp"
#include "text/files.hpp"

namespace opconform {

/// The folder that a command writes its reports to, locked against other commands. An earlier
/// report stays whole, its cases.jsonl included, unless `finish` replaces it.
class OutputFolder {
 public:
  enum class Use : uint8_t { run, sweep };

  /// Creates the folder. Throws InputError, also if this use would replace a file of the user's.
  explicit OutputFolder(std::filesystem::path folder, Use use = Use::run);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }
  [[nodiscard]] std::filesystem::path journal() const { return folder_ / "cases.jsonl"; }
  /// The journal that belongs to the report in a folder that is only read. It may have been set
  /// aside by a later run that is still going on, or was killed.
  static std::filesystem::path journal_of_report_in(const std::filesystem::path& folder) {
    return folder / (exists(folder / kEarlierJournal) ? kEarlierJournal : "cases.jsonl");
  }
  /// Where a run keeps what --resume needs.
  [[nodiscard]] std::filesystem::path checkpoint() const { return folder_ / ".progress.json"; }

  /// Whether a run has saved its progress here, and has not come to its end.
  [[nodiscard]] bool holds_unfinished_run() const { return unfinished_has_cases_.has_value(); }
  /// Whether the unfinished run has results, which the first results of a new one would destroy.
  [[nodiscard]] bool holds_unfinished_cases() const {
    return unfinished_has_cases_.value_or(false);
  }

  /// Starts an empty journal, and discards the progress of any earlier run. If an unfinished run
  /// has results, they are kept until append_to_journal is called, even with no lines.
  void start_journal();
  /// Goes on with the journal of an unfinished run, from this many bytes. Throws InputError.
  void continue_journal(uint64_t bytes);
  [[nodiscard]] uint64_t journal_bytes() const { return journal_bytes_; }

  /// These throw std::system_error.
  void append_to_journal(std::string_view lines);
  void save_checkpoint(std::string text) const;
  void finish(const Files& files);
  /// Removes the checkpoint, so that nothing is left to resume.
  void end_run() const;

 private:
  static constexpr const char* kEarlierJournal = ".cases.earlier";
  void lock(int flags);
  void check_files() const;
  void find_unfinished_run();
  void discard_earlier_run();
  void open_journal(uint64_t bytes);
  void sync_journal() const;
  void restore_earlier_journal() const;
  [[nodiscard]] std::filesystem::path earlier_journal() const { return folder_ / kEarlierJournal; }
  [[nodiscard]] std::filesystem::path unfinished_journal() const {
    return folder_ / ".cases.unfinished";
  }

  std::filesystem::path folder_;
  Use use_;
  Descriptor lock_;
  Descriptor journal_;
  uint64_t journal_bytes_ = 0;
  /// Set while there is an unfinished run that has not been resumed or replaced.
  std::optional<bool> unfinished_has_cases_;
};

}  // namespace opconform
