#include "reports/caveats.hpp"
#include "reports/conclusion.hpp"
#include "reports/formats.hpp"
#include "reports/json_text.hpp"

namespace opconform {
namespace {

using opconform::json_of;

Json json_of(const SizeCounts& counts) {
  return {{"offered", counts.offered}, {"verified", counts.verified}};
}

Json coverage_of(const Cell& cell) {
  const Coverage& coverage = cell.coverage;
  return {{"offered", cell.offered()},
          {"passed", cell.passed()},
          {"outside_limits", coverage.outside_limits},
          {"fitted", coverage.fitted},
          {"known_unverified", coverage.known_unverified},
          {"nontrivial", json_of(coverage.nontrivial)},
          {"ordinary", json_of(coverage.ordinary)},
          {"limits", coverage.limits},
          {"shuts_out_ordinary_sizes", coverage.shuts_out_ordinary_sizes}};
}

Json json_of(const std::vector<FigureReport>& figures) {
  Json json = Json::array();
  for (const FigureReport& one : figures) {
    json.push_back({{"function", one.function},
                    {"unit", one.unit},
                    {"declared", one.declared},
                    {"measured", one.measured}});
  }
  return json;
}

Json json_of(const Cell& cell) {
  Json shares = Json::object();
  for (const auto& [entry, share] : cell.known_shares) {
    shares[entry] = {
        {"cases", share.cases}, {"ceiling", share.ceiling}, {"exceeded", share.is_exceeded}};
  }
  Json errors = Json::array();
  for (const ErrorBin& bin : cell.errors)
    errors.push_back({bin.from, bin.to, bin.error, bin.bound});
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
                            {"bound_used", figure(cell.bound_used)},
                            {"shapes", cell.shapes},
                            {"errors", errors},
                            {"coverage", coverage_of(cell)},
                            {"known_shares", shares},
                            {"declared_accuracy", json_of(cell.declared_accuracy)}});
}

Json json_of(const ErrorMap& map) {
  if (map.rows.empty()) return nullptr;
  return {{"case", map.case_id}, {"result", map.result}, {"shape", map.shape}, {"rows", map.rows}};
}

Json json_of(const Finding& finding) {
  return json_of_key(finding, {{"verdict", name_of(finding.verdict)},
                               {"kind", finding.kind_name()},
                               {"cases", finding.cases},
                               {"case", finding.case_id},
                               {"message", finding.message},
                               {"diagnosis", finding.diagnosis},
                               {"replay", finding.replay},
                               {"output", finding.output},
                               {"origin",
                                {{"case", finding.origin_id},
                                 {"elements", finding.origin_elements},
                                 {"sequence", finding.sequence_id}}},
                               {"map", json_of(finding.map)}});
}

Json json_of(const KnownFailureReport& known) {
  return {{"file", known.file},    {"op", known.op},         {"reason", known.reason},
          {"cases", known.cases},  {"status", known.status}, {"entry", known.entry},
          {"device", known.device}};
}

Json json_of(const OpReport& op) {
  return {
      {"name", op.name}, {"family", op.family}, {"dtypes", op.dtypes}, {"backward", op.backward}};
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
          {"totals", json_of(report.totals(device.name))},
          {"build", device.build},
          {"claims", device.claims},
          {"failed_to_load", device.failed_to_load},
          {"declared_accuracy", json_of(measured_accuracy(report, device))}};
}

template <class Items, class... Context>
std::string array_of(const Items& items, const Context&... context) {
  return json_lines(items, [&](const auto& item) { return json_of(item, context...); });
}

}  // namespace

std::string to_json(const Report& report) {
  return json_document(
      "opconform-report",
      {{"run", one_line(json_of(report.run, conclude(report)))},
       {"devices", array_of(report.devices, report)},
       {"totals", one_line(json_of(report.totals()))},
       {"findings", array_of(report.findings)},
       {"missing", json_lines(report.missing, [](const CellKey& key) { return json_of_key(key); })},
       {"known_failures", array_of(report.known_failures)},
       {"ops", array_of(report.ops)},
       {"catalogue", array_of(report.catalogue)},
       {"cells", array_of(report.cells)}});
}

}  // namespace opconform
