#include <gmock/gmock.h>

#include <numeric>

#include "harness/generate/suite.hpp"
#include "harness/modes/run/budget_clock.hpp"
#include "harness/modes/run/case_record.hpp"
#include "harness/order/coverage_order.hpp"
#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

struct OrderedCell {
  explicit OrderedCell(const std::string& id)
      : cases(generate_cases(case_of(id).subject, Tier::standard)), profiles(cases) {}

  [[nodiscard]] std::vector<CoverageOrder::Pick> first(size_t count, const Prices& prices,
                                                       double most_seconds = kInfinity) const {
    std::vector<size_t> all(cases.size());
    std::iota(all.begin(), all.end(), 0);
    CoverageOrder order(profiles, all, {});
    std::vector<CoverageOrder::Pick> picks;
    for (auto pick = order.opening(); pick && picks.size() < count;
         pick = order.next(prices, most_seconds))
      picks.push_back(*pick);
    return picks;
  }

  [[nodiscard]] Effort effort_of_first(size_t count, const Prices& prices) const {
    Effort sum;
    for (const CoverageOrder::Pick& pick : first(count, prices)) sum += pick.effort;
    return sum;
  }

  std::vector<Case> cases;
  CaseProfiles profiles;
};

constexpr Prices kByTheCall{.call = 1, .element = 1e-8, .compilation = 1e-3};

TEST(CoverageOrder, GivesEachCaseOnceAndOpensWithOneThatProvesSomething) {
  const OrderedCell cell("exp/float32/forward/x=1");
  const auto picks = cell.first(SIZE_MAX, kByTheCall);
  std::set<size_t> distinct;
  for (const CoverageOrder::Pick& pick : picks) distinct.insert(pick.index);
  EXPECT_EQ(picks.size(), cell.cases.size());
  EXPECT_EQ(distinct.size(), cell.cases.size());
  EXPECT_GE(cell.cases[picks[0].index].elements(), 16);
  EXPECT_FALSE(cell.cases[picks[0].index].invalid);
}

TEST(CoverageOrder, ATwentiethOfACellHasEveryShapeClassALongCallAndASequence) {
  const OrderedCell cell("add/float32/forward/x=1/y=1");
  std::set<ShapeClass> classes;
  int64_t most_elements = 0;
  size_t most_calls = 0;
  for (const CoverageOrder::Pick& pick : cell.first(cell.cases.size() / 20, kByTheCall)) {
    const Case& test = cell.cases[pick.index];
    classes.insert(test.shape_class());
    most_elements = std::max(most_elements, test.elements());
    most_calls = std::max(most_calls, test.calls.size());
  }
  EXPECT_EQ(classes.size(), 5U);
  EXPECT_GT(most_elements, 100'000);
  EXPECT_GT(most_calls, 1U);
}

TEST(CoverageOrder, TenCasesTryAFunctionOverItsWholeRange) {
  const OrderedCell cell("tanh/float32/forward/x=1");
  std::vector<std::string> ids;
  for (const CoverageOrder::Pick& pick : cell.first(10, kByTheCall))
    ids.push_back(cell.cases[pick.index].id);
  EXPECT_THAT(ids, testing::Contains(testing::HasSubstr(":wide")));
  EXPECT_THAT(ids, testing::Contains(testing::HasSubstr(":special")));
}

TEST(CoverageOrder, SavesWhatIsDearOnTheDevice) {
  const OrderedCell cell("exp/float32/forward/x=1");
  const Effort usual = cell.effort_of_first(40, kByTheCall);
  EXPECT_LT(cell.effort_of_first(40, {1e-3, 1e-3, 1e-6}).elements, usual.elements / 20);
  EXPECT_LT(cell.effort_of_first(40, {1e-3, 1e-8, 1}).compilations, usual.compilations / 2);
}

TEST(CoverageOrder, DropsCasesThatWouldTakeTooLong) {
  const OrderedCell cell("exp/float32/forward/x=1");
  const Prices prices{1, 1e-4, 1e-3};
  const auto picks = cell.first(SIZE_MAX, prices, 2);
  EXPECT_LT(picks.size(), cell.cases.size());
  for (const CoverageOrder::Pick& pick : std::span(picks).subspan(1))
    EXPECT_LT(prices.of(pick.effort), 2);
}

TEST(PriceEstimate, TellsCallsElementsAndCompilationsApart) {
  const std::vector<Effort> efforts{{1, 500, 1}, {1, 500, 0},     {4, 90'000, 2},
                                    {3, 30, 1},  {1, 200'000, 0}, {8, 4'000, 0}};
  for (const Prices& truth : {Prices{1, 1e-8, 0}, Prices{1e-4, 1e-8, 2}, Prices{1e-3, 1e-4, 0}}) {
    PriceEstimate estimate(true);
    for (size_t i = 0; i < 5 * efforts.size(); ++i)
      estimate.observe(efforts[i % efforts.size()], truth.of(efforts[i % efforts.size()]));
    for (const Effort& effort : efforts)
      EXPECT_NEAR(estimate.prices().of(effort), truth.of(effort), 0.3 * truth.of(effort) + 0.05);
  }
}

TEST(CaseSet, ComesBackFromItsTextAndRefusesOtherText) {
  CaseSet set{"0badf00d"};
  for (const size_t position : {0, 1, 13, 14, 27, 28 + 169, 100'000}) set.add(position);
  const CaseSet read = CaseSet::parse(set.text());
  EXPECT_EQ(read.digest, set.digest);
  EXPECT_EQ(read.members, set.members);
  for (const char* text : {"", "abc", "0:aB", "0:an", "0:zzzzzzzzzzzzzzzzzzzzzzzza"})
    EXPECT_THROW(CaseSet::parse(text), InputError) << text;
}

TEST(BudgetClock, CountsStartUpAndKeepsTimeForDiagnosisOnlyAfterAFailure) {
  BudgetClock clock(36'000, 6'000, 50, 3'000);
  EXPECT_NEAR(clock.seconds_for_cases(), 30'000, 1'000);
  clock.expect_diagnosis();
  EXPECT_NEAR(clock.seconds_for_cases(), 27'000, 1'000);
  EXPECT_EQ(clock.seconds_for_diagnosis(), 3'000);
  EXPECT_LE(BudgetClock(60, 600, 1, 30).seconds_for_diagnosis(), 1);
}

}  // namespace
}  // namespace opconform::test
