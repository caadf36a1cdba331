#include <nlohmann/json.hpp>

#include "reports/early_detection.hpp"
#include "reports/power.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const FaultOutcome& fault) {
  return {{"device", fault.device},
          {"kind", fault.kind},
          {"witness", fault.witness},
          {"witness_works", fault.witness_works},
          {"inside_bounds", fault.is_inside_bounds},
          {"unmet", fault.is_unmet},
          {"deferred", fault.is_deferred},
          {"baseline", fault.by_baseline},
          {"smoke", fault.by_smoke},
          {"standard", fault.by_standard},
          {"share_of_calls", fault.share_of_calls ? Json(*fault.share_of_calls) : Json()},
          {"caught", fault.is_caught()}};
}

Json json_of(const TriggerCoverage& coverage) {
  return {{"family", coverage.family},
          {"dtype", coverage.dtype},
          {"direction", coverage.direction},
          {"drawn", coverage.drawn},
          {"met", coverage.met}};
}

}  // namespace

std::string to_json(const PowerReport& report) {
  Json json{
      {"format", "opconform-power"},
      {"version", 1},
      {"seed", report.seed},
      {"fault_seed", report.fault_seed},
      {"seconds", report.seconds},
      {"shortfalls", report.shortfalls()},
      {"triggers", {{"tier", report.tier}, {"families", Json::array()}, {"cells", Json::array()}}},
      {"named", Json::array()},
      {"generic", Json::array()},
      {"rewrites", Json::array()},
      {"draws_without_witness", report.draws_without_witness},
      {"sound",
       {{"variants", report.sound_variants},
        {"seeds", report.sound_seeds},
        {"cases", report.sound_cases},
        {"compilers", report.sound_compilers},
        {"graphs", report.sound_graphs},
        {"unconstrained_graphs", report.unconstrained_graphs}}},
      {"false_alarms", Json::array()}};
  for (const TriggerCoverage& total : report.triggers_by_family())
    json["triggers"]["families"].push_back(json_of(total));
  for (const TriggerCoverage& cell : report.triggers) {
    Json one = json_of(cell);
    one.update({{"op", cell.op}, {"unmet", Json::array()}});
    for (const UnmetTrigger& unmet : cell.unmet)
      one["unmet"].push_back({{"trigger", unmet.trigger}, {"call", unmet.call}});
    json["triggers"]["cells"].push_back(std::move(one));
  }
  for (const NamedFaultOutcome& fault : report.named) {
    Json one = json_of(fault);
    one.update({{"source", fault.source},
                {"shrunk_case", fault.shrunk_case},
                {"shrunk_size", fault.shrunk_size},
                {"witness_size", fault.witness_size},
                {"diagnosis", fault.diagnosis},
                {"expected_hypothesis", fault.expected_hypothesis},
                {"got_expected", fault.got_expected},
                {"false_hypotheses", fault.false_hypotheses}});
    json["named"].push_back(std::move(one));
  }
  for (const FaultOutcome& fault : report.generic) json["generic"].push_back(json_of(fault));
  for (const NamedFaultOutcome& fault : report.rewrites) {
    Json one = json_of(fault);
    one.update({{"source", fault.source},
                {"shrunk_case", fault.shrunk_case},
                {"shrunk_steps", fault.shrunk_size},
                {"diagnosis", fault.diagnosis}});
    json["rewrites"].push_back(std::move(one));
  }
  json["early"] = {{"shares_of_calls", kSharesOfCalls}, {"groups", Json::array()}};
  for (const EarlyDetection& group : early_detection(report))
    json["early"]["groups"].push_back(
        {{"faults", group.faults}, {"caught", group.caught}, {"within", group.within}});
  for (const FalseAlarm& alarm : report.false_alarms)
    json["false_alarms"].push_back({{"device", alarm.device},
                                    {"seed", alarm.seed},
                                    {"case", alarm.case_id},
                                    {"message", printable(alarm.message)}});
  return json.dump(1) + "\n";
}

}  // namespace opconform
