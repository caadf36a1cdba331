#include "reports/files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "reports/formats.hpp"

namespace opconform {
namespace {

namespace fs = std::filesystem;

/// Returns 0, or an errno. Without the sync, a machine that goes down may keep the rename and lose
/// the contents.
int write_draft(const fs::path& draft, const fs::path& original, const std::string& contents) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(draft.c_str(), "we"), std::fclose);
  if (!file) return errno;
  struct stat earlier {};
  if (stat(original.c_str(), &earlier) == 0) fchmod(fileno(file.get()), earlier.st_mode | S_IWUSR);
  const bool is_written =
      std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
      std::fflush(file.get()) == 0 && (fdatasync(fileno(file.get())) == 0 || errno == EINVAL);
  return is_written ? 0 : errno;
}

}  // namespace

Files report_files(const Report& report) {
  return {{"report.json", to_json(report)},
          {"report.html", to_html(report)},
          {"junit.xml", to_junit(report)},
          {"summary.md", to_markdown(report)}};
}

fs::path draft_of(const fs::path& file) {
  return file.parent_path() / ("." + file.filename().string() + ".new");
}

void replace_files(const fs::path& folder, const Files& files) {
  for (const auto& [name, contents] : files) {
    const int cause = write_draft(draft_of(folder / name), folder / name, contents);
    if (cause == 0) continue;
    std::error_code ignored;
    for (const auto& file : files) fs::remove(draft_of(folder / file.first), ignored);
    throw std::system_error(cause, std::generic_category(),
                            "cannot write " + (folder / name).string());
  }
  for (const auto& [name, contents] : files) fs::rename(draft_of(folder / name), folder / name);
}

}  // namespace opconform
