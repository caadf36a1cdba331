// The writer and the reader of report.json and sweep.json.

#include <gmock/gmock.h>

#include <cmath>

#include "reports/formats.hpp"
#include "reports/reader.hpp"
#include "sample_reports.hpp"

namespace opconform::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

JsonNode stored(const std::string& json) { return JsonNode::parse(json, "stored.json"); }

std::string with_replaced(std::string text, const std::string& part, const std::string& by) {
  return text.replace(text.find(part), part.size(), by);
}

TEST(ReportJson, ReadsBackWhatItWrote) {
  const std::string json = to_json(full_report());
  EXPECT_EQ(to_json(read_report(stored(json))), json);
}

TEST(ReportJson, ReadsBackWorkloadsAndHarm) {
  const std::string json = to_json(report_of_a_workload());
  EXPECT_EQ(to_json(read_report(stored(json))), json);
}

TEST(SweepJson, ReadsBackWhatItWrote) {
  const std::string json = to_json(full_sweep_report());
  EXPECT_EQ(to_json(read_sweep_report(stored(json))), json);
}

constexpr std::string_view kKeyJson =
    R"("device":"acme","op":"atan","dtype":"float32","direction":"forward","mode":"eager",)";
constexpr std::string_view kCountsJson =
    R"("counts":{"pass":100,"relaxed":99,"known":98,"fail":97,"crash":96,"timeout":95,)"
    R"("unsupported":94,"unconstrained":93,"skipped":92,"error":91},)";

TEST(ReportJson, GivesEachCellALine) {
  EXPECT_THAT(
      to_json(full_report()),
      testing::EndsWith(
          "\n  ],\n  \"cells\": [\n    {" + std::string(kKeyJson) +
          R"("status":"failing","implementations":{"vector":3},)" + std::string(kCountsJson) +
          R"("invalid_calls":2,"refused_calls":1,"relaxations":{"flush_subnormals":4},)"
          R"("declined":{"too long":5},"numeric_gradient_cases":6,"checks_off":["input_guards"],)"
          R"("worst_ulp":7.5,"bound_used":0.25,"shapes":{"scalar":8},"errors":[[-2,0,0.5,4.0]],)"
          R"("coverage":{"offered":957,"passed":199,"outside_limits":11,"fitted":9,)"
          R"("known_unverified":12,"nontrivial":{"offered":14,"verified":13},)"
          R"("ordinary":{"offered":16,"verified":15},"limits":["rank at most 2"],)"
          R"("shuts_out_ordinary_sizes":true},)"
          R"("known_shares":{"known.json /entries/1":{"cases":17,"ceiling":0.01,"exceeded":true}},)"
          R"("declared_accuracy":[{"function":"atan","unit":"ulp","declared":40.0,"measured":31.0}],)"
          R"("largest":{"case":"big","elements":300,"multiply_adds":900,"error_caught":2.5e-07},)"
          R"("calls":{}})"
          "\n  ]\n}\n"));
}

TEST(SweepJson, GivesEachSweepALine) {
  EXPECT_THAT(
      to_json(full_sweep_report()),
      testing::EndsWith(
          "},\n  \"sweeps\": [\n    {" + std::string(kKeyJson) +
          R"("attributes":"approximate=tanh","build":"b1d0","sampled":true,"exhaustive":false,)"
          R"("inputs":955,)" +
          std::string(kCountsJson) +
          R"("known_unverified":2,"implementations":["vector"],"worst":{"ulp":7.5,"x":"3",)"
          R"("got":"1.3","want":"1.25","case":"worst","replay":"opconform run 1"},)"
          R"("bound_used":1.25,"failures":[{"verdict":"crash","kind":"crash","inputs":3,)"
          R"("message":"SIGSEGV","case":"first","replay":"opconform run 2","block":4}],)"
          R"("specials":[{"x":"inf","got":"nan","want":"1.57","verdict":"fail"}],)"
          R"("binades":[{"negative":true,"from":-2,"to":-1,"inputs":6,"wrong":5,"error":0.5,)"
          R"("bound":4.0}]})"
          "\n  ]\n}\n"));
}

TEST(ReportJson, HoldsInfiniteErrorsAndBytesThatAreNotText) {
  Report report = full_report();
  report.cells[0].worst_ulp = INFINITY;
  report.cells[0].bound_used = 0.12345;
  report.cells[0].declined = {{"\xff\x01", 1}};
  const Cell cell = read_report(stored(to_json(report))).cells[0];
  EXPECT_EQ(cell.worst_ulp, 1e300);
  EXPECT_EQ(cell.bound_used, 0.123);
  EXPECT_EQ(cell.declined.begin()->first, "\uFFFD\x01");
}

TEST(ReportJson, IgnoresFieldsThatItDoesNotKnow) {
  const std::string json = to_json(full_report());
  const std::string newer = with_replaced(json, R"("fitted":)", R"("newer":[1],"fitted":)");
  EXPECT_EQ(to_json(read_report(stored(newer))), json);
}

struct Damage {
  std::string part;
  std::string by;
  std::string message;
};

TEST(ReportJson, NamesTheFileAndThePlaceOfAMistake) {
  for (const Damage& damage : std::vector<Damage>{
           {"18446744073709551615", "-1", "/run/seed: expected a whole number"},
           {"[0,2]", "[0,3]", "/run/shards: expected a count"},
           {R"("available":)", R"("other":)", "/devices/0/available: missing"},
           {R"(["float32"]}}})", "[1]}}}", "/devices/0/claims/atan/forward/eager/0: expected a"},
           {R"("special_value")", R"("odd")", "/findings/0/kind: unknown kind"},
           {R"("elements":19)", R"("elements":-1)", "/findings/0/origin/elements: this is not"},
           {"[2,3]", "{}", "/findings/0/map/shape: expected an array"},
           {R"("catalogue")", R"("other")", "/catalogue: missing"},
           {R"("catalogue")", R"("catalogue": [], "other")", "/catalogue: the list is empty"},
           {R"("verified":13)", R"("verified":"")", "/cells/0/coverage/nontrivial/verified: "},
           {"[-2,0,0.5,4.0]", "[-2,0]", "/cells/0/errors/0: expected [from"}}) {
    const std::string json = with_replaced(to_json(full_report()), damage.part, damage.by);
    EXPECT_THAT([&] { read_report(stored(json)); },
                ThrowsMessage<InputError>(HasSubstr("stored.json: " + damage.message)));
  }
}

TEST(SweepJson, NamesTheFileAndThePlaceOfAMistake) {
  for (const Damage& damage : std::vector<Damage>{
           {"opconform-sweep", "opconform-report", "/format: "},
           {R"("ulp":)", R"("other":)", "/sweeps/0/worst/ulp: missing"},
           {R"("verdict":"fail")", R"("verdict":"odd")", "/sweeps/0/specials/0/verdict: unknown"},
           {R"("from":-2)", R"("from":-9999)", "/sweeps/0/binades/0/from: this is not"}}) {
    const std::string json = with_replaced(to_json(full_sweep_report()), damage.part, damage.by);
    EXPECT_THAT([&] { read_sweep_report(stored(json)); },
                ThrowsMessage<InputError>(HasSubstr("stored.json: " + damage.message)));
  }
}

}  // namespace
}  // namespace opconform::test
