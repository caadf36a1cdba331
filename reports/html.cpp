#include "page.hpp"
#include "reports/formats.hpp"

namespace opconform {

std::string to_html(const Report& report) {
  // Without "<", no text in the data can end its script element.
  std::string data;
  for (const char c : to_json(report))
    data += c == '<' ? std::string("\\u003c") : std::string(1, c);
  constexpr std::string_view kSlot = "{{report}}";
  std::string page(kReportPage);
  return page.replace(page.find(kSlot), kSlot.size(), data);
}

}  // namespace opconform
