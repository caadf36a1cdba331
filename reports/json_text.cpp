#include "reports/json_text.hpp"

#include <cmath>

namespace opconform {

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_document(std::string_view format,
                          const std::vector<std::pair<std::string, std::string>>& members) {
  std::string text =
      "{\n  \"format\": " + one_line(format) + ",\n  \"version\": " + one_line(kReportVersion);
  for (const auto& [key, value] : members)
    text.append(",\n  \"").append(key).append("\": ").append(value);
  return text + "\n}\n";
}

Json json_of_key(const CellKey& key, const Json& more) {
  Json json{{"device", key.device},
            {"op", key.op},
            {"dtype", key.dtype},
            {"direction", key.direction},
            {"mode", key.mode}};
  json.update(more);
  return json;
}

double figure(double value) {
  return value < 1e12 ? std::round(value * 1000) / 1000 : std::min(value, 1e300);
}

}  // namespace opconform
