// Reductions and scans, as sound and unsound kernels compute them in float.

#include <gtest/gtest.h>

#include <numeric>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

/// Irregular values within `spread` of `centre`, all of them floats.
std::vector<double> around(double centre, double spread, int count) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<float>(centre + spread * std::sin(i * i));
  return values;
}

Call over_all(const std::vector<double>& x, std::vector<Attributes::Entry> attributes = {}) {
  attributes.insert(attributes.end(), {{"axes", Null{}}, {"keepdims", false}});
  return call({tensor(x)}, attributes);
}

float welford_variance(const std::vector<double>& values) {
  float count = 0;
  float mean = 0;
  float squares = 0;
  for (const double value : values) {
    const float delta = static_cast<float>(value) - mean;
    mean += delta / ++count;
    squares += delta * (static_cast<float>(value) - mean);
  }
  return squares / count;
}

float one_pass_variance(const std::vector<double>& values) {
  const std::vector<float> x(values.begin(), values.end());
  const auto count = static_cast<float>(x.size());
  const float mean = std::accumulate(x.begin(), x.end(), 0.0F) / count;
  return std::inner_product(x.begin(), x.end(), x.begin(), 0.0F) / count - mean * mean;
}

TEST(ReductionBounds, VarianceMayBeWelfordsButNotTheMeanOfSquaresLessTheSquaredMean) {
  for (const int length : {2, 5, 19, 64}) {
    const std::vector<double> x = around(3000, 1, length);
    const Answer answer =
        evaluate(*find_op("var"), over_all(x, {{"correction", 0.0}}), precision());
    EXPECT_TRUE(accepts(answer, {{welford_variance(x)}})) << length;
    EXPECT_FALSE(accepts(answer, {{one_pass_variance(x)}})) << length;
  }
}

TEST(ReductionBounds, AConstantRowStillBoundsItsStandardDeviation) {
  const Answer answer =
      evaluate(*find_op("std"), over_all({0.7, 0.7, 0.7}, {{"correction", 0.0}}), precision());
  EXPECT_TRUE(accepts(answer, {{0}}) && accepts(answer, {{6e-8}}));
  EXPECT_FALSE(accepts(answer, {{1e-4}}));
  EXPECT_FALSE(accepts(answer, {{kNaN}}));
}

TEST(ReductionBounds, LogSumExpMayNotOverflow) {
  const Answer answer = evaluate(*find_op("logsumexp"), over_all({100, 3e38, -3e38}),
                                 precision(DType::float32, {}, true));
  EXPECT_TRUE(accepts(answer, {{3e38}}));
  EXPECT_FALSE(accepts(answer, {{kInfinity}}));
}

TEST(ReductionBounds, ANormMayBeScaledByItsLargestMagnitude) {
  std::vector<double> x(3000, 1);
  x.back() = 3;
  float squares = 0;
  for (const double value : x)
    squares += static_cast<float>(value) / 3 * (static_cast<float>(value) / 3);
  const Answer answer = evaluate(*find_op("vector_norm"), over_all(x, {{"ord", 2.0}}), precision());
  ASSERT_GT(std::abs(3 * std::sqrt(squares) / std::sqrt(3008.0) - 1), 0x1p-20);
  EXPECT_TRUE(accepts(answer, {{3 * std::sqrt(squares)}}));
  EXPECT_FALSE(accepts(answer, {{std::sqrt(2999.0)}}));
}

TEST(ReductionBounds, TiedMagnitudesShareTheCotangentWithTheirOwnSigns) {
  const Answer answer =
      differentiate(*find_op("vector_norm"), over_all({4, 1, -4}, {{"ord", kInfinity}}),
                    {tensor({2}, {})}, precision());
  EXPECT_TRUE(accepts(answer, {{1, 0, -1}}) && accepts(answer, {{0, 0, -2}}));
  EXPECT_FALSE(accepts(answer, {{2, 0, -2}}));
  EXPECT_FALSE(accepts(answer, {{1, 0, 1}}));
}

TEST(ReductionBounds, ARunningProductsGradientMayBeMultipliedOutByHornersRule) {
  constexpr int kLength = 200;
  std::vector<double> x = around(-1, 0.1, kLength);
  x[150] = x[170] = 0;
  const std::vector<double> g = around(0, 2, kLength);
  std::vector<double> gradient(kLength);
  float later = 0;
  for (int i = kLength; i-- > 0;) {
    later += static_cast<float>(g[i]);
    gradient[i] = later * std::accumulate(x.begin(), x.begin() + i, 1.0F, std::multiplies<float>());
    later *= static_cast<float>(x[i]);
  }
  const Answer answer = differentiate(
      *find_op("cumprod"),
      call({tensor(x)}, {{"axis", int64_t{0}}, {"exclusive", false}, {"reverse", false}}),
      {tensor(g)}, precision());
  EXPECT_TRUE(accepts(answer, {gradient}));
  gradient[150] = 0;
  EXPECT_FALSE(accepts(answer, {gradient}));
}

}  // namespace
}  // namespace opconform::test
