#include <fmt/os.h>

#include "reports/formats.hpp"

namespace opconform {

void write_reports(const Report& report, const std::filesystem::path& folder) {
  const std::array<std::pair<std::string, std::string (*)(const Report&)>, 4> formats{
      {{"report.json", to_json},
       {"report.html", to_html},
       {"junit.xml", to_junit},
       {"summary.md", to_markdown}}};
  const auto draft_of = [&](const std::string& name) { return folder / ("." + name + ".new"); };
  for (const auto& [name, render] : formats) {
    fmt::buffered_file draft(draft_of(name).string(), "w");
    fmt::print(draft.get(), "{}", render(report));
    draft.close();
  }
  for (const auto& [name, render] : formats) std::filesystem::rename(draft_of(name), folder / name);
}

}  // namespace opconform
