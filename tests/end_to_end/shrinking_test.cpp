#include <random>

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

using Shrinking = Program;

TEST_F(Shrinking, ARandomFailingCaseBecomesASmallerOneThatFailsInTheSameWay) {
  const Words bugs{"value", "value_above_two", "unwritten", "overrun", "gradient", "crash"};
  std::minstd_rand random(1);
  for (const std::string& bug : bugs) {
    const std::string direction = bug == "gradient" ? "backward/" : "forward/";
    const std::string id = "atan/float32/" + direction + random_operand(random);
    const std::string options = "--mode eager --seed " + std::to_string(random()) + " --case ";
    SCOPED_TRACE(testing::Message() << bug << " " << options << id);
    ASSERT_EQ(run("flawed:bug=" + bug, options + id), 1) << output;
    const Json finding = report()["findings"].at(0);
    const std::string smallest = finding["case"];
    ASSERT_NE(smallest, id);

    ASSERT_EQ(run("flawed:bug=" + bug, options + smallest), 1) << output;
    const Json again = report()["findings"].at(0);
    EXPECT_EQ(again["kind"], finding["kind"]);
    EXPECT_LT(again["origin"]["elements"], finding["origin"]["elements"]);
  }
}

}  // namespace
