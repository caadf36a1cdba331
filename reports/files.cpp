#include "reports/files.hpp"

#include <fstream>

#include "reports/formats.hpp"

namespace opconform {

Files report_files(const Report& report) {
  return {{"report.json", to_json(report)},
          {"report.html", to_html(report)},
          {"junit.xml", to_junit(report)},
          {"summary.md", to_markdown(report)}};
}

void replace_files(const std::filesystem::path& folder, const Files& files) {
  const auto draft_of = [&](const std::string& name) { return folder / ("." + name + ".new"); };
  for (const auto& [name, contents] : files) {
    std::ofstream draft(draft_of(name), std::ios::binary);
    draft << contents;
    draft.close();
    if (draft) continue;
    const std::error_code cause(errno, std::generic_category());
    std::error_code ignored;
    for (const auto& file : files) std::filesystem::remove(draft_of(file.first), ignored);
    throw std::system_error(cause, "cannot write " + (folder / name).string());
  }
  for (const auto& [name, contents] : files) std::filesystem::rename(draft_of(name), folder / name);
}

}  // namespace opconform
