#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "reports/junit_xml.hpp"
#include "text/wording.hpp"

namespace opconform::junit {
namespace {

using testing::HasSubstr;

int64_t occurrences(const std::string& text, std::string_view part) {
  int64_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void add_tests(Suite& suite, int count, Outcome outcome, const std::string& message = "") {
  for (int i = 0; i < count; ++i)
    suite.tests.push_back({"acme.atan", std::to_string(suite.tests.size()), outcome, message});
}

TEST(Junit, ABlankMessageStillGivesABody) {
  Suite suite{"acme"};
  add_tests(suite, 1, Outcome::error, " \n");
  EXPECT_THAT(to_xml({suite}, 0), HasSubstr(">no reason was given</error>"));
}

TEST(Junit, ACutKeepsWholeCharacters) {
  EXPECT_EQ(abridged("aéééz", 8), "aéééz");
  EXPECT_EQ(abridged("aéééz", 4), "a [6 bytes cut; see report.json] z");
}

TEST(Junit, LongNamesStayDistinct) {
  const std::string padding(2000, 'a');
  const auto xml_for = [&](const char* middle) {
    return to_xml({{"acme", {{"acme.atan", padding + middle + padding}}}}, 0);
  };
  EXPECT_LT(xml_for("1").size(), padding.size());
  EXPECT_NE(xml_for("1"), xml_for("2"));
}

TEST(Junit, TestsThatPassedAreLeftOutBeforeAFailureIsCut) {
  Suite suite{"acme"};
  const std::string message(5000, 'a');
  add_tests(suite, 200'000, Outcome::pass);
  add_tests(suite, 1, Outcome::failure, message);
  const std::string xml = to_xml({suite}, 0);
  EXPECT_LE(xml.size(), kMostBytes);
  EXPECT_EQ(occurrences(xml, ">" + message + "</failure>"), 1);
  EXPECT_EQ(occurrences(xml, "leaves out 150,001 tests: 0 failed,"), 2);
}

TEST(Junit, AnyNumberOfFailuresFits) {
  constexpr int kFailures = 4000;
  Suite suite{"acme"};
  add_tests(suite, 10, Outcome::skipped, "partial");
  add_tests(suite, kFailures, Outcome::failure, std::string(1000, '"'));
  const std::string xml = to_xml({suite}, 0);
  const int64_t kept = occurrences(xml, "</failure>");
  EXPECT_LE(xml.size(), kMostBytes);
  EXPECT_GT(xml.size(), kMostBytes / 2);
  const std::string counts = " " + grouped(kFailures - kept) + " failed, 0 had an error, 10 were";
  EXPECT_EQ(occurrences(xml, counts), 2);
  EXPECT_TRUE(xml.ends_with("</testsuites>\n"));
}

}  // namespace
}  // namespace opconform::junit
