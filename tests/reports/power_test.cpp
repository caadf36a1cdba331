#include "reports/power.hpp"

#include <gmock/gmock.h>

namespace opconform::test::power {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(PowerReport, ListsSurvivorsAndFailsOnlyForItsOwnErrors) {
  PowerReport report;
  report.named.push_back({{.device = "faulty:fault=a", .kind = "layout"}});
  report.generic.push_back({.device = "faulty:trigger=b", .kind = "triggered", .is_unmet = true});
  EXPECT_THAT(report.shortfalls(), IsEmpty());
  EXPECT_THAT(to_text(report), HasSubstr("survived   faulty:fault=a\n"));
  EXPECT_THAT(to_text(report), HasSubstr("survived   faulty:trigger=b (no case meets it)\n"));

  report.generic[0].witness_works = false;
  report.named[0].by_standard = true;
  report.named[0].false_hypotheses = {"it ignores strides"};
  report.false_alarms.emplace_back();
  EXPECT_THAT(report.shortfalls(), ElementsAre("a sound variant failed", "a diagnosis was false",
                                               "a witness does not show its fault"));
}

TEST(PowerReport, CountsFaultsFromPublicReportsApart) {
  PowerReport report;
  report.named.resize(4);
  report.named[0].by_standard = true;
  report.named[0].source = report.named[1].source = "https://example.org/bug";
  EXPECT_THAT(to_text(report), ContainsRegex("named +4 +0.0% +0.0% +25.0%"));
  EXPECT_THAT(to_text(report), ContainsRegex("from public reports +2 +0.0% +0.0% +50.0%"));
}

TEST(PowerReport, CountsEarlyCatchesAmongThoseOfTheStandardTier) {
  PowerReport report;
  report.generic.resize(5, {.kind = "overrun", .by_standard = true});
  report.generic[0].share_of_calls = 0.01;
  report.generic[1].share_of_calls = 0.04;
  report.generic[2].share_of_calls = 0.2;
  report.generic[4].by_standard = false;
  EXPECT_THAT(to_text(report), ContainsRegex("generic +4 +25.0% +25.0% +50.0% +50.0% +75.0%\n"));
}

TEST(PowerReport, AddsUpTheTriggersOfAFamily) {
  const PowerReport report{.tier = "standard",
                           .triggers = {{"matmul", "matmul", "float16", "forward", 10, 1},
                                        {"matmul", "addmm", "float16", "forward", 10, 4},
                                        {"matmul", "matmul", "float32", "forward", 10, 9}}};
  EXPECT_THAT(to_text(report),
              ContainsRegex("standard tier +float16 +float32\n +matmul, forward +25.0% +90.0%\n"));
}

}  // namespace
}  // namespace opconform::test::power
