#include "reports/html.hpp"

#include "page.hpp"
#include "reports/formats.hpp"

namespace opconform {

std::string page_with(const std::string& json) {
  // Without "<", no text in the data can end its script element.
  std::string data;
  for (const char c : json) c == '<' ? data += "\\u003c" : data += c;

  constexpr std::string_view kSlot = "{{report}}";
  std::string page(kReportPage);
  return page.replace(page.find(kSlot), kSlot.size(), data);
}

std::string to_html(const Report& report) { return page_with(to_json(report)); }

}  // namespace opconform
