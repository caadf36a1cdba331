#include <gtest/gtest.h>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

Answer gradient(const char* op, const Call& arguments, const Tensor& cotangent) {
  return differentiate(*find_op(op), arguments, {cotangent}, precision());
}

TEST(SeveralAnswers, TopkTakesTiesInAnyOrderButOnlyRealIndices) {
  const Call arguments = call({tensor({5, kNaN, 5, 1, 5})},
                              {{"k", int64_t{3}}, {"axis", int64_t{0}}, {"largest", true}});
  const Answer answer = evaluate(*find_op("topk"), arguments, precision());
  EXPECT_TRUE(accepts(answer, {{kNaN, 5, 5}, {1, 0, 2}}));
  EXPECT_TRUE(accepts(answer, {{kNaN, 5, 5}, {1, 4, 0}}));
  EXPECT_FALSE(accepts(answer, {{kNaN, 5, 5}, {1, 2, 2}}));
  EXPECT_FALSE(accepts(answer, {{kNaN, 5, 5}, {1, 0, 3}}));
  EXPECT_FALSE(accepts(answer, {{kNaN, 5, 5}, {1, 0, 5}}));
  EXPECT_FALSE(accepts(answer, {{5, 5, 5}, {0, 2, 4}}));
}

TEST(SeveralAnswers, AnyCollidingValueMayWinButNoMixture) {
  const Call arguments = call({tensor({9, 9}), tensor({0, -2}, {-1}, DType::int64), tensor({1, 3})},
                              {{"axis", int64_t{0}}, {"reduce", std::string("none")}});
  const Answer answer = evaluate(*find_op("put_along_axis"), arguments, precision());
  EXPECT_TRUE(accepts(answer, {{1, 9}}));
  EXPECT_TRUE(accepts(answer, {{3, 9}}));
  EXPECT_FALSE(accepts(answer, {{2, 9}}));
  EXPECT_FALSE(accepts(answer, {{9, 9}}));
}

TEST(SeveralAnswers, AttentionToAnInfiniteScoreIsNaNOrThatKeysValue) {
  const auto answer_for_query = [](double q) {
    const Call arguments =
        call({tensor({q}, {1, 1, 1, 1}), tensor({1, 2}, {1, 1, 2, 1}), tensor({5, 7}, {1, 1, 2, 1}),
              tensor({0, kInfinity}, {1, 1, 1, 2})},
             {{"causal", false}, {"scale", 1.0}});
    return evaluate(*find_op("attention"), arguments, precision());
  };
  EXPECT_TRUE(accepts(answer_for_query(1), {{kNaN}}));
  EXPECT_TRUE(accepts(answer_for_query(1), {{7}}));
  EXPECT_FALSE(accepts(answer_for_query(1), {{5}}));
  EXPECT_FALSE(accepts(answer_for_query(kNaN), {{7}}));
}

TEST(SeveralAnswers, AHalfAccumulatorOfAttentionMayOverflowBeforeItIsDivided) {
  const auto accepts_infinity = [](double value, Relaxations relaxations) {
    const auto half = [](const std::vector<double>& values) {
      return tensor(values, {1, 1, std::ssize(values), 1}, DType::float16);
    };
    const Call arguments =
        call({half({0}), half({1, 2}), half({value, value})}, {{"causal", false}, {"scale", 1.0}});
    Precision in_halves = precision();
    in_halves.storage = DType::float16;
    in_halves.relaxations = relaxations;
    return accepts(evaluate(*find_op("attention"), arguments, in_halves), {{kInfinity}});
  };
  const Relaxations narrow = Relaxations().with(Relaxation::narrow_accumulate);
  EXPECT_TRUE(accepts_infinity(40000, narrow));
  EXPECT_FALSE(accepts_infinity(30000, narrow));
  EXPECT_FALSE(accepts_infinity(40000, {}));
}

TEST(SeveralAnswers, AFloat16AttentionMayFlushAWeightThatIsSubnormalInFloat32) {
  const auto accepts_nan = [](double score) {
    const auto half = [](const std::vector<double>& values) {
      return tensor(values, {1, 1, std::ssize(values), 1}, DType::float16);
    };
    const Call arguments = call({half({1}), half({0, score}), half({1, kInfinity})},
                                {{"causal", false}, {"scale", 1.0}});
    Precision in_halves = precision();
    in_halves.storage = DType::float16;
    return accepts(evaluate(*find_op("attention"), arguments, in_halves), {{kNaN}});
  };
  EXPECT_TRUE(accepts_nan(-95));
  EXPECT_FALSE(accepts_nan(-5));
}

TEST(SeveralAnswers, TiedMaximaMaySplitTheCotangentButMustAddUp) {
  const Answer answer = gradient(
      "max", call({tensor({2, 1, 2})}, {{"axes", Null{}}, {"keepdims", false}}), tensor({3}, {}));
  EXPECT_TRUE(accepts(answer, {{3, 0, 0}}));
  EXPECT_TRUE(accepts(answer, {{1.5, 0, 1.5}}));
  EXPECT_FALSE(accepts(answer, {{3, 0, 3}}));
  EXPECT_FALSE(accepts(answer, {{0, 0, 0}}));
  EXPECT_FALSE(accepts(answer, {{4, 0, -1}}));
  EXPECT_FALSE(accepts(answer, {{2, 1, 0}}));
}

TEST(SeveralAnswers, MaximumSharesAcrossItsTwoInputs) {
  const Answer answer = gradient("maximum", call({tensor({1, 4}), tensor({1, 2})}), tensor({2, 1}));
  EXPECT_TRUE(accepts(answer, {{1, 1}, {1, 0}}));
  EXPECT_TRUE(accepts(answer, {{0, 1}, {2, 0}}));
  EXPECT_FALSE(accepts(answer, {{2, 1}, {2, 0}}));
}

TEST(SeveralAnswers, AnySubgradientIsRightAtAKink) {
  const Answer answer = gradient("relu", call({tensor({0, 1})}), tensor({2, 2}));
  EXPECT_TRUE(accepts(answer, {{0, 2}}));
  EXPECT_TRUE(accepts(answer, {{2, 2}}));
  EXPECT_FALSE(accepts(answer, {{-0.1, 2}}));
  EXPECT_FALSE(accepts(answer, {{0, 1}}));
}

TEST(SeveralAnswers, FloorDivideAcceptsOnlyIntegersThatRoundingReaches) {
  const Answer answer = evaluate(*find_op("floor_divide"),
                                 call({tensor({1, 7, 8}), tensor({0.1, 3, 2})}), precision());
  EXPECT_TRUE(accepts(answer, {{9, 2, 4}}));
  EXPECT_TRUE(accepts(answer, {{10, 2, 4}}));
  EXPECT_FALSE(accepts(answer, {{9.5, 2, 4}}));
  EXPECT_FALSE(accepts(answer, {{9, 3, 4}}));
  EXPECT_FALSE(accepts(answer, {{9, 2, 3}}));
}

TEST(SeveralAnswers, NaNFreesTheGradientOfItsOwnSliceOnly) {
  const Answer answer = gradient(
      "sum", call({tensor({kNaN, 1, 2, 3}, {2, 2})}, {{"axes", Shape{1}}, {"keepdims", false}}),
      tensor({1, 2}));
  EXPECT_TRUE(accepts(answer, {{kNaN, 0, 2, 2}}));
  EXPECT_FALSE(accepts(answer, {{1, 1, kNaN, 2}}));
}

TEST(SeveralAnswers, TheMarginOfSharedGradientsPassesOneWhereTheirCheckFails) {
  const Call tied = call({tensor({3, 3})}, {{"axes", Null{}}, {"keepdims", false}});
  const Answer answer = differentiate(*find_op("max"), tied, {tensor({1}, {})}, precision());
  const auto checked = [&](double excess) {
    return answer.checks.at(0).run({{tensor({0.5, 0.5 + excess})}});
  };
  EXPECT_EQ(checked(0).margin, 0);
  EXPECT_EQ(checked(0x1p-20).margin, 2 * checked(0x1p-21).margin);
  for (int exponent = -24; exponent < -10; ++exponent) {
    const CheckResult result = checked(std::ldexp(1.0, exponent));
    EXPECT_EQ(result.margin > 1, !result.violations.empty()) << exponent;
  }
  EXPECT_GT(checked(0x1p-11).margin, 1);
}

}  // namespace
}  // namespace opconform::test
