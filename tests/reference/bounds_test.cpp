#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

const std::vector<Attributes::Entry> kWholeTensor{{"axes", Null{}}, {"keepdims", false}};
const std::vector<Attributes::Entry> kNoTranspose{{"transpose_x", false}, {"transpose_y", false}};

Answer forward(const char* op, const Call& arguments, const Precision& allowed = precision()) {
  return evaluate(*find_op(op), arguments, allowed);
}

Relaxations only(Relaxation one) { return Relaxations{}.with(one); }

float next(float x, int steps) {
  for (int i = 0; i < std::abs(steps); ++i) x = std::nextafter(x, steps > 0 ? INFINITY : -INFINITY);
  return x;
}

TEST(Bounds, ASingleStepMustBeCorrectlyRounded) {
  const Answer answer = forward("add", call({tensor({0.1}), tensor({0.7})}));
  EXPECT_TRUE(accepts(answer, {{0.1F + 0.7F}}));
  EXPECT_FALSE(accepts(answer, {{next(0.1F + 0.7F, 1)}}));
  EXPECT_FALSE(accepts(answer, {{next(0.1F + 0.7F, -1)}}));
}

TEST(Bounds, AFunctionGetsItsFigureAndNoMore) {
  const Answer answer = forward("sqrt", call({tensor({2.25})}));
  EXPECT_TRUE(accepts(answer, {{next(1.5, 3)}}));
  EXPECT_FALSE(accepts(answer, {{next(1.5, 4)}}));
  EXPECT_FALSE(accepts(answer, {{kNaN}}));
}

TEST(Bounds, SoftplusAdmitsItsDefiningFormulaWithFunctionsAtTheirLimits) {
  const float x = 1.10387528F;
  const auto at_limits =
      next(static_cast<float>(std::log1p(static_cast<double>(next(std::exp(x), 2)))), 2);
  EXPECT_TRUE(accepts(forward("softplus", call({tensor({x})})), {{at_limits}}));
}

TEST(Bounds, ASumAdmitsAnyOrderButNotADroppedTerm) {
  std::mt19937 random(1);
  std::vector<float> terms(300);
  for (float& term : terms) term = 1 + static_cast<float>(random()) * 0x1p-32F;
  const Answer answer = forward("sum", call({tensor({terms.begin(), terms.end()})}, kWholeTensor));
  for (int order = 0; order < 50; ++order) {
    std::shuffle(terms.begin(), terms.end(), random);
    ASSERT_TRUE(accepts(answer, {{std::accumulate(terms.begin(), terms.end(), 0.0F)}}));
  }
  EXPECT_FALSE(accepts(answer, {{std::accumulate(terms.begin() + 1, terms.end(), 0.0F)}}));
}

TEST(Bounds, ASumOfWholeNumbersIsExactAtAnyLengthButAMeanIsNot) {
  const Call ones = call({tensor(std::vector<double>(100'000, 1))}, kWholeTensor);
  EXPECT_TRUE(forward("sum", ones).results[0].reals[0].is_exactly(100'000));
  EXPECT_FALSE(forward("mean", ones).results[0].reals[0].is_exact());
}

TEST(Bounds, APartialSumThatCanOverflowLeavesTheResultFree) {
  EXPECT_TRUE(forward("sum", call({tensor({3e38, 3e38, -3e38})}, kWholeTensor))
                  .results[0]
                  .reals[0]
                  .is_unconstrained());
}

TEST(Bounds, AnAvoidableOverflowFailsOverTheWholeRange) {
  const Answer answer =
      forward("softplus", call({tensor({100})}), precision(DType::float32, {}, true));
  EXPECT_TRUE(accepts(answer, {{100}}));
  EXPECT_FALSE(accepts(answer, {{kInfinity}}));
}

TEST(Bounds, NaNThatMeetsAZeroWeightIsFreeAndOtherwiseMustSpread) {
  EXPECT_TRUE(
      accepts(forward("matmul", call({tensor({kNaN, 1}), tensor({0, 2})}, kNoTranspose)), {{2}}));
  EXPECT_FALSE(
      accepts(forward("matmul", call({tensor({kNaN, 1}), tensor({3, 2})}, kNoTranspose)), {{2}}));
}

TEST(Bounds, IntegersNeverPassThroughDouble) {
  Tensor x = tensor({0}, {-1}, DType::int64);
  x.integers[0] = (int64_t{1} << 53) + 1;
  EXPECT_EQ(forward("mul", call({x, tensor({3}, {-1}, DType::int64)})).results[0].integers[0].value,
            3 * ((int64_t{1} << 53) + 1));
}

TEST(Relaxations, MatrixUnitsWidenOnlyByTheirOwnPrecision) {
  const Call product = call({tensor({1 + 0x1p-8 + 0x1p-12}), tensor({1})}, kNoTranspose);
  EXPECT_FALSE(accepts(forward("matmul", product), {{1 + 0x1p-8}}));
  EXPECT_TRUE(
      accepts(forward("matmul", product, precision(DType::float32, only(Relaxation::matmul_tf32))),
              {{1 + 0x1p-8}}));
  EXPECT_FALSE(accepts(
      forward("matmul", product, precision(DType::float32, only(Relaxation::matmul_tf32))), {{1}}));
  EXPECT_TRUE(accepts(
      forward("matmul", product, precision(DType::float32, only(Relaxation::matmul_bf16))), {{1}}));
}

TEST(Relaxations, ANarrowAccumulatorMayStall) {
  const Call ones =
      call({tensor(std::vector<double>(3000, 1), {-1}, DType::float16)}, kWholeTensor);
  EXPECT_FALSE(accepts(forward("sum", ones, precision(DType::float16)), {{2048}}));
  EXPECT_TRUE(
      accepts(forward("sum", ones, precision(DType::float16, only(Relaxation::narrow_accumulate))),
              {{2048}}));
}

TEST(Relaxations, ApproximateMathIsASmallAbsoluteFloor) {
  const Call near_one = call({tensor({1 + 0x1p-22})});
  const Precision approximate = precision(DType::float32, only(Relaxation::approximate_math));
  EXPECT_FALSE(accepts(forward("log", near_one), {{0}}));
  EXPECT_TRUE(accepts(forward("log", near_one, approximate), {{0}}));
  EXPECT_FALSE(accepts(forward("log", near_one, approximate), {{1e-5}}));
}

TEST(Admission, ChecksTheSignOfZeroAndTheDirectionOfRounding) {
  const Result negative_zero{tensor({-0.0})};
  EXPECT_FALSE(Admission(negative_zero, true, {}).admits(0, Ball(0.0)));
  EXPECT_TRUE(Admission(negative_zero, false, {}).admits(0, Ball(0.0)));
  EXPECT_TRUE(Admission(negative_zero, true, only(Relaxation::unsigned_zero)).admits(0, Ball(0.0)));
  Result between_halves{tensor({0}, {-1}, DType::float16)};
  between_halves.reals[0] = 2048.5;
  EXPECT_FALSE(Admission(between_halves, false, {}).admits(0, Ball(2050)));
  EXPECT_TRUE(Admission(between_halves, false, only(Relaxation::stochastic_rounding))
                  .admits(0, Ball(2050)));
}

}  // namespace
}  // namespace opconform::test
