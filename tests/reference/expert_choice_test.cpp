// A router may break ties either way, and must otherwise choose the best experts.

#include <gtest/gtest.h>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

struct Router {
  std::vector<double> logits;
  int64_t k = 2;
  int64_t groups = 1;
  int64_t top_groups = 1;
  std::vector<double> bias = {};

  /// Whether these experts pass, with the scores of `weighed` as their weights.
  [[nodiscard]] bool may_choose(const std::vector<double>& experts,
                                const std::vector<double>& weighed = {}) const {
    Call arguments =
        call({tensor(logits, {1, std::ssize(logits)})}, {{"k", k},
                                                         {"score", std::string("sigmoid")},
                                                         {"renormalize", false},
                                                         {"scale", 1.0},
                                                         {"groups", groups},
                                                         {"top_groups", top_groups}});
    if (!bias.empty()) arguments.inputs.emplace_back(tensor(bias));
    std::vector<double> weights;
    for (const double expert : weighed.empty() ? experts : weighed)
      weights.push_back(1 / (1 + std::exp(-logits.at(static_cast<size_t>(expert)))));
    return accepts(evaluate(*find_op("moe_route"), arguments, precision()), {weights, experts});
  }
};

TEST(ExpertChoice, MustBeTheBestExpertsInOrder) {
  const Router router{{0, 2, 1, 0.9999}};
  EXPECT_TRUE(router.may_choose({1, 2}));
  EXPECT_FALSE(router.may_choose({2, 1}, {1, 2}));
  EXPECT_FALSE(router.may_choose({1, 3}, {1, 2}));
  EXPECT_FALSE(router.may_choose({1, 1}, {1, 2}));
  EXPECT_FALSE(router.may_choose({1, 4}, {1, 2}));
}

TEST(ExpertChoice, ScoresThatTieWithinRoundingGoEitherWay) {
  const Router router{{20, 1, 25, 30}};
  EXPECT_TRUE(router.may_choose({3, 2}) && router.may_choose({0, 3}));
  EXPECT_FALSE(router.may_choose({3, 1}, {3, 2}));
}

TEST(ExpertChoice, WeightsMustGoWithTheExpertsThatWereChosen) {
  // The bias makes the scores 1/2 and 1 tie.
  const Router router{.logits = {0, 40, -1}, .k = 1, .bias = {0.5, 0, 0}};
  EXPECT_TRUE(router.may_choose({0}) && router.may_choose({1}));
  EXPECT_FALSE(router.may_choose({0}, {1}));
  EXPECT_FALSE(router.may_choose({1}, {0}));
}

TEST(ExpertChoice, TiedGroupsGoEitherWayButAreNotMixed) {
  const Router router{.logits = {3, 1, 0, 3, 2, 2}, .groups = 3};
  EXPECT_TRUE(router.may_choose({0, 1}) && router.may_choose({3, 2}));
  EXPECT_FALSE(router.may_choose({0, 3}));
  EXPECT_FALSE(router.may_choose({4, 5}));
}

TEST(ExpertChoice, AKeptGroupCountsEvenIfNoExpertOfItIsChosen) {
  // The first group is the best, and holds an expert that beats all of the second.
  const Router router{.logits = {3, 3, 2, 2, 2, 2},
                      .k = 1,
                      .groups = 3,
                      .top_groups = 2,
                      .bias = {0, 0, 0, 0, 0, 0}};
  EXPECT_TRUE(router.may_choose({1}));
  EXPECT_FALSE(router.may_choose({2}));
}

}  // namespace
}  // namespace opconform::test
