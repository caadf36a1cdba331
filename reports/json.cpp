#include <cmath>
#include <nlohmann/json.hpp>

#include "reports/conclusion.hpp"
#include "reports/formats.hpp"

namespace opconform {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportVersion = 1;

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Three decimals, and finite, since JSON has no infinity.
double figure(double value) { return std::round(std::min(value, 1e300) * 1000) / 1000; }

Json json_of(const Counts& counts) {
  Json json = Json::object();
  for (size_t i = 0; i < kVerdictNames.size(); ++i)
    json[std::string(kVerdictNames[i])] = counts[static_cast<Verdict>(i)];
  return json;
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

Json json_of(const Cell& cell) {
  return json_of_key(cell, {{"status", kStatusNames[static_cast<size_t>(cell.status())]},
                            {"implementations", cell.implementations},
                            {"counts", json_of(cell.counts)},
                            {"invalid_calls", cell.invalid_calls},
                            {"refused_calls", cell.refused_calls},
                            {"relaxations", cell.relaxations},
                            {"declined", cell.declined},
                            {"numeric_gradient_cases", cell.numeric_gradient_cases},
                            {"checks_off", cell.checks_off},
                            {"worst_ulp", figure(cell.worst_ulp)},
                            {"bound_used", figure(cell.bound_used)}});
}

Json json_of(const Finding& finding) {
  return json_of_key(finding, {{"verdict", name_of(finding.verdict)},
                               {"kind", finding.kind_name()},
                               {"cases", finding.cases},
                               {"case", finding.case_id},
                               {"message", finding.message},
                               {"diagnosis", finding.diagnosis},
                               {"replay", finding.replay},
                               {"output", finding.output}});
}

Json json_of(const KnownFailureReport& known) {
  return {{"file", known.file},
          {"op", known.op},
          {"reason", known.reason},
          {"cases", known.cases},
          {"status", known.status}};
}

Json json_of(const OpReport& op) {
  return {{"name", op.name}, {"family", op.family}, {"dtypes", op.dtypes}};
}

Json json_of(const DeviceReport& device, const Report& report) {
  const Conclusion conclusion = conclude(report, device);
  return {{"name", device.name},
          {"available", device.available},
          {"reason", device.reason},
          {"relaxations", device.relaxations},
          {"requested", device.requested},
          {"lost", device.lost},
          {"unknown_claims", device.unknown_claims},
          {"version", device.version},
          {"libraries", device.libraries},
          {"instruction_set", device.instruction_set},
          {"conclusion", conclusion.word},
          {"reasons", conclusion.reasons},
          {"totals", json_of(report.totals(device.name))}};
}

Json json_of_run(const Report& report) {
  const RunReport& run = report.run;
  const Conclusion conclusion = conclude(report);
  return {{"seed", run.seed},
          {"tier", run.tier},
          {"complete", run.complete},
          {"seconds", figure(run.seconds)},
          {"strict", run.strict},
          {"opconform", run.opconform_version},
          {"replaced_specs", run.replaced_specs},
          {"conclusion", conclusion.word},
          {"reasons", conclusion.reasons},
          {"exit_code", static_cast<int>(conclusion.code)}};
}

/// An array with an item per line, which keeps the file small and lets diff and grep work on it.
template <class Items, class... Context>
std::string array_of(const Items& items, const Context&... context) {
  std::string text;
  for (const auto& item : items)
    text += (text.empty() ? "\n    " : ",\n    ") + one_line(json_of(item, context...));
  return "[" + text + (text.empty() ? "]" : "\n  ]");
}

}  // namespace

std::string to_json(const Report& report) {
  const std::vector<std::pair<std::string, std::string>> members{
      {"format", one_line("opconform-report")},
      {"version", one_line(kReportVersion)},
      {"run", one_line(json_of_run(report))},
      {"devices", array_of(report.devices, report)},
      {"totals", one_line(json_of(report.totals()))},
      {"findings", array_of(report.findings)},
      {"known_failures", array_of(report.known_failures)},
      {"ops", array_of(report.ops)},
      {"cells", array_of(report.cells)}};
  std::string text;
  for (const auto& [key, value] : members)
    text.append(text.empty() ? "{\n  \"" : ",\n  \"").append(key).append("\": ").append(value);
  return text + "\n}\n";
}

std::string to_json_line(const CaseRecord& record) {
  Json json = json_of_key(record.cell, {{"id", record.id}, {"verdict", name_of(record.verdict)}});
  if (!record.kinds.empty()) json["kind"] = name_of(record.kinds.front());
  for (const Kind kind : record.kinds) json["kinds"].push_back(name_of(kind));
  if (!record.message.empty()) json["message"] = record.message;
  if (!record.implementation.empty()) json["implementation"] = record.implementation;
  if (!record.relaxations.empty()) json["relaxations"] = record.relaxations;
  if (record.numeric_gradient) json["numeric_gradient"] = true;
  if (!record.output.empty()) json["output"] = record.output;
  return one_line(json) + "\n";
}

}  // namespace opconform
