#include "reports/formats.hpp"

namespace opconform {

Files report_files(const Report& report) {
  return {{"report.json", to_json(report)},
          {"report.html", to_html(report)},
          {"junit.xml", to_junit(report)},
          {"summary.md", to_markdown(report)}};
}

}  // namespace opconform
