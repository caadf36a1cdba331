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

Json json_of(const Counts& counts) {
  Json json = Json::object();
  for (size_t i = 0; i < kVerdictNames.size(); ++i)
    json[std::string(kVerdictNames[i])] = counts[static_cast<Verdict>(i)];
  return json;
}

Json json_of(const std::optional<Shards>& shards) {
  if (!shards) return nullptr;
  return {{"count", shards->count}, {"indices", shards->indices}, {"plan", shards->plan}};
}

Json json_of(const RunReport& run, const Conclusion& conclusion) {
  return {{"seed", run.seed},
          {"tier", run.tier},
          {"complete", run.complete},
          {"seconds", figure(run.seconds)},
          {"strict", run.strict},
          {"opconform", run.opconform_version},
          {"replaced_specs", run.replaced_specs},
          {"selection", run.selection},
          {"specs", run.specs},
          {"known", run.known},
          {"shards", json_of(run.shards)},
          {"problems", run.problems},
          {"requirements", run.requirements},
          {"conclusion", conclusion.word},
          {"reasons", conclusion.reasons},
          {"exit_code", static_cast<int>(conclusion.code)}};
}

}  // namespace opconform
