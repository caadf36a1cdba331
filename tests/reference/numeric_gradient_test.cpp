#include "reference/numeric_gradient.hpp"

#include <gtest/gtest.h>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

std::vector<Ball> numeric(const Op& op, const Call& arguments, const Tensor& cotangent,
                          int64_t budget = 1000) {
  return numeric_gradient(op, arguments, {cotangent}, 0, figures(), budget);
}

TEST(NumericGradient, OfI0IsI1OnBothSidesOfEight) {
  const Call arguments = call({tensor({0.5, 1, 4, 7.9, 8.1, -12})});
  const std::vector<Ball> slopes =
      numeric(*find_op("i0"), arguments, tensor(std::vector<double>(6, 1)));
  const Answer i1 = evaluate(*find_op("i1"), arguments, precision());
  for (size_t i = 0; i < slopes.size(); ++i) {
    const double truth = i1.results[0].reals[i].value;
    EXPECT_NEAR(slopes[i].value, truth, 1e-10 * std::abs(truth));
    EXPECT_LE(std::abs(slopes[i].value - truth), slopes[i].radius);
    EXPECT_LT(slopes[i].radius, 1e-7 * std::abs(truth));
  }
}

TEST(NumericGradient, AbstainsAtKinksJumpsAndExtremes) {
  const std::vector<Ball> relu =
      numeric(*find_op("relu"), call({tensor({0, 1e-8, 1e8, 2})}), tensor({1, 1, 1, 1}));
  EXPECT_TRUE(relu[0].is_unconstrained() && relu[1].is_unconstrained() &&
              relu[2].is_unconstrained());
  EXPECT_NEAR(relu[3].value, 1, 1e-10);
  const std::vector<Ball> stairs =
      numeric(*find_op("floor_divide"), call({tensor({6, 900, 7}), tensor({3, 1e-7, 3})}),
              tensor({1, 1, 1}));
  EXPECT_TRUE(stairs[0].is_unconstrained() && stairs[1].is_unconstrained());
  EXPECT_EQ(stairs[2].value, 0);
}

TEST(NumericGradient, MovesAllRowsAtOnce) {
  Op counted = *find_op("softmax");
  int evaluations = 0;
  counted.forward = [&, forward = counted.forward](const Call& arguments, Answer& answer) {
    ++evaluations;
    forward(arguments, answer);
  };
  const Tensor x = tensor(std::vector<double>(150, 0.5), {50, 3});
  numeric(counted, call({x}, {{"axis", int64_t{1}}}), x);
  EXPECT_EQ(evaluations, 1 + 3 * 4);
  EXPECT_TRUE(numeric(counted, call({x}, {{"axis", int64_t{0}}}), x)[0].is_unconstrained());
}

TEST(NumericGradient, ExposesAWrongAnalyticGradient) {
  const Call arguments = call({tensor({0.3, -1.2})});
  const Tensor cotangent = tensor({1.5, -0.7});
  const std::vector<Ball> differences = numeric(*find_op("atan"), arguments, cotangent);
  std::vector<Ball> analytic =
      differentiate(*find_op("atan"), arguments, {cotangent}, precision()).results[0].reals;
  const Reconciliation agreed = reconcile(analytic, differences);
  EXPECT_EQ(agreed.compared, 2);
  EXPECT_FALSE(agreed.disagreement);
  EXPECT_EQ(analytic[1].value, differences[1].value);
  analytic[1].value *= 1.00001;
  EXPECT_EQ(reconcile(analytic, differences).disagreement, 1);
}

}  // namespace
}  // namespace opconform::test
