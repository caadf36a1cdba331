// Adding up the parts of a cell or a sweep.

#include <gmock/gmock.h>

#include "sample_reports.hpp"

namespace opconform::test {
namespace {

using testing::ElementsAre;
using testing::Key;
using testing::Pair;

TEST(CellSum, AddsCountsUnitesNamesAndKeepsTheWorstErrors) {
  Cell sum = full_report().cells[0];
  Cell part = sum;
  part.implementations = {{"scalar", 1}, {"vector", 1}};
  part.checks_off = {"output_guards"};
  part.worst_ulp = 1;
  part.bound_used = 2;
  part.errors = {{-4, -2, 1, 4}, {-2, 0, 0.4, 1}};
  part.coverage.shuts_out_ordinary_sizes = false;
  part.declared_accuracy[0].measured = 35;
  sum.add(part);

  EXPECT_EQ(sum.text(), part.text());
  EXPECT_EQ(sum.counts[Verdict::pass], 200);
  EXPECT_EQ(sum.invalid_calls, 4);
  EXPECT_THAT(sum.implementations, ElementsAre(Pair("scalar", 1), Pair("vector", 4)));
  EXPECT_THAT(sum.checks_off, ElementsAre("input_guards", "output_guards"));
  EXPECT_EQ(sum.worst_ulp, 7.5);
  EXPECT_EQ(sum.bound_used, 2);
  ASSERT_EQ(sum.errors.size(), 2);
  EXPECT_EQ(sum.errors[1].error, 0.4);
  EXPECT_EQ(sum.coverage.fitted, 18);
  EXPECT_EQ(sum.coverage.ordinary.verified, 30);
  EXPECT_TRUE(sum.coverage.shuts_out_ordinary_sizes);
  EXPECT_EQ(sum.known_shares.begin()->second.cases, 34);
  EXPECT_EQ(sum.known_shares.begin()->second.ceiling, 0.01);
  ASSERT_EQ(sum.declared_accuracy.size(), 1);
  EXPECT_EQ(sum.declared_accuracy[0].measured, 35);
}

TEST(CellSum, KeepsTheFirstFiveReasonsForDeclining) {
  Cell sum;
  for (const char* reason : {"f", "e", "d", "c", "b", "a"}) {
    Cell part;
    part.declined[reason] = 1;
    sum.add(part);
  }
  EXPECT_THAT(sum.declined, ElementsAre(Key("a"), Key("b"), Key("c"), Key("d"), Key("e")));
}

TEST(SweepSum, KeepsTheWorstInputAndTheFirstFailureInEitherOrder) {
  const Sweep one = full_sweep_report().sweeps[0];
  Sweep other = one;
  other.worst_ulp = 9;
  other.worst = {"2", "1.2", "1.1", "worse"};
  other.failures[0].block = 7;
  other.failures[0].case_id = "later";
  other.specials.clear();
  other.binades.begin()->second.worst.error = 3;

  for (auto [sum, part] : {std::pair(one, other), std::pair(other, one)}) {
    sum.add(part);
    EXPECT_EQ(sum.counts[Verdict::pass], 200);
    EXPECT_EQ(sum.known_unverified, 4);
    EXPECT_EQ(sum.worst_ulp, 9);
    EXPECT_EQ(sum.worst.case_id, "worse");
    ASSERT_EQ(sum.failures.size(), 1);
    EXPECT_EQ(sum.failures[0].inputs, 6);
    EXPECT_EQ(sum.failures[0].case_id, "first");
    EXPECT_EQ(sum.specials.size(), 1);
    EXPECT_EQ(sum.binades.begin()->second.wrong, 10);
    EXPECT_EQ(sum.binades.begin()->second.worst.error, 3);
  }
}

}  // namespace
}  // namespace opconform::test
