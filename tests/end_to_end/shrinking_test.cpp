#include <algorithm>
#include <random>
#include <sstream>

#include "end_to_end/program.hpp"

namespace {

std::string random_operand(std::minstd_rand& random) {
  const Words values{"", ":wide", ":positive", ":draw3"};
  const Words layouts{"", ":stepped", ":permuted", ":reversed", ":offset3"};
  std::string text = "x=" + std::to_string(20 + random() % 20);
  for (auto axes = 1 + random() % 2; axes > 0; --axes)
    text += "x" + std::to_string(2 + random() % 3);
  text += values[random() % values.size()];
  return text + layouts[random() % layouts.size()];
}

/// Of the one operand in a case id.
int64_t elements_in(const std::string& id) {
  int64_t elements = 1;
  std::istringstream shape(id.substr(id.find("/x=") + 3));
  for (int64_t extent = 0; shape >> extent;) {
    elements *= extent;
    if (shape.get() != 'x') break;
  }
  return elements;
}

using Shrinking = Program;

TEST_F(Shrinking, ARandomFailingCaseBecomesASmallerOneThatFailsInTheSameWay) {
  // Two bugs share each run, since the program is slow to start under the sanitizers.
  const std::vector<Words> pairs{
      {"value", "overrun"}, {"value_above_two", "unwritten"}, {"gradient", "crash"}};
  std::minstd_rand random(1);
  for (const Words& bugs : pairs) {
    const std::string operand = random_operand(random);
    std::string command = "run --mode eager --seed " + std::to_string(random());
    std::string large;
    for (const std::string& bug : bugs) {
      command += " " + plugin_argument("flawed:bug=" + bug);
      large += " --case atan/float32/" + std::string(bug == "gradient" ? "backward/" : "forward/");
      large += operand;
    }
    SCOPED_TRACE(command + large);
    ASSERT_EQ(opconform(command + large), 1) << output;
    const Json findings = report()["findings"];
    std::set<std::string> devices;
    std::string smallest;
    for (const Json& finding : findings) {
      devices.insert(finding.value("device", ""));
      smallest += " --case " + finding.value("case", "");
      EXPECT_LT(elements_in(finding["case"]), finding["origin"]["elements"]) << finding;
    }
    ASSERT_EQ(devices.size(), bugs.size()) << output;

    ASSERT_EQ(opconform(command + smallest), 1) << output;
    const std::vector<Json> records = cases();
    for (const Json& finding : findings) {
      const auto again = std::ranges::find_if(records, [&](const Json& record) {
        return record["device"] == finding["device"] && record["id"] == finding["case"];
      });
      ASSERT_NE(again, records.end()) << finding;
      EXPECT_EQ(again->value("kind", ""), finding["kind"]) << finding;
    }
  }
}

}  // namespace
