// The bounds of logcumsumexp and the distances, against the ways in which libraries compute them.

#include <gtest/gtest.h>

#include <random>

#include "support/reference_calls.hpp"

namespace opconform::test::scan_and_distance {
namespace {

using Floats = std::vector<float>;

Floats drawn(size_t count, float low, float high, unsigned seed = 1) {
  std::mt19937 random(seed);
  Floats values(count);
  for (float& x : values) x = low + (high - low) * static_cast<float>(random() >> 8) * 0x1p-24F;
  return values;
}

std::vector<double> scaled(const Floats& values, double factor = 1) {
  std::vector<double> wide(values.begin(), values.end());
  for (double& x : wide) x *= factor;
  return wide;
}

float log_add(float x, float y) { return std::max(x, y) + std::log1p(std::exp(-std::abs(x - y))); }

Floats chained(Floats x) {
  for (size_t i = 1; i < x.size(); ++i) x[i] = log_add(x[i - 1], x[i]);
  return x;
}

Floats by_doubling(Floats x) {
  for (size_t distance = 1; distance < x.size(); distance *= 2) {
    for (size_t i = x.size() - 1; i >= distance; --i) x[i] = log_add(x[i - distance], x[i]);
  }
  return x;
}

Floats rescaled(Floats x) {
  float largest = x[0];
  float total = 0;
  for (float& element : x) {
    const float next = std::max(largest, element);
    total = total * std::exp(largest - next) + std::exp(element - next);
    largest = next;
    element = largest + std::log(total);
  }
  return x;
}

Call scan_of(const Floats& x) { return call({tensor(scaled(x))}, {{"axis", int64_t{0}}}); }

TEST(LogCumSumExp, AdmitsChainsTreesAndRescaledSumsButNoOnePercentError) {
  Floats ascending = drawn(3000, -4, 4);
  std::ranges::sort(ascending);
  for (const Floats& x :
       {drawn(20000, -4, 4), drawn(300, 999, 1001), drawn(300, -200, 200), ascending}) {
    const Answer answer = evaluate(*find_op("logcumsumexp"), scan_of(x), precision());
    for (const auto scan : {chained, by_doubling, rescaled})
      EXPECT_TRUE(accepts(answer, {scaled(scan(x))})) << x.size();
    std::vector<double> last_is_wrong = scaled(rescaled(x));
    last_is_wrong.back() *= 1.01;
    EXPECT_FALSE(accepts(answer, {last_is_wrong})) << x.size();
  }
}

TEST(LogCumSumExp, AdmitsAGradientByRecurrenceButNoOnePercentError) {
  const Floats x = drawn(1000, -4, 4);
  const Floats cotangent = drawn(x.size(), -2, 2, 2);
  const Floats y = chained(x);
  Floats gradient(x.size());
  float sum = 0;
  for (size_t i = x.size(); i-- > 0;) {
    sum = cotangent[i] + (i + 1 < x.size() ? sum * std::exp(y[i] - y[i + 1]) : 0);
    gradient[i] = sum * std::exp(x[i] - y[i]);
  }
  const Answer answer =
      differentiate(*find_op("logcumsumexp"), scan_of(x), {tensor(scaled(cotangent))}, precision());
  EXPECT_TRUE(accepts(answer, {scaled(gradient)}));
  EXPECT_FALSE(accepts(answer, {scaled(gradient, 1.01)}));
}

Call pair_of(const Floats& x, const Floats& y, bool allow_matmul) {
  const Shape row{1, std::ssize(x)};
  return call({tensor(scaled(x), row), tensor(scaled(y), row)},
              {{"p", 2.0}, {"allow_matmul", allow_matmul}});
}

float by_products(const Floats& x, const Floats& y) {
  std::array<float, 3> sums{};
  for (size_t i = 0; i < x.size(); ++i)
    sums = {sums[0] + x[i] * x[i], sums[1] + y[i] * y[i], sums[2] + x[i] * y[i]};
  return std::sqrt(std::max(sums[0] + sums[1] - 2 * sums[2], 0.0F));
}

TEST(Distances, MayCancelOnlyIfTheCallAllowsAMatrixProduct) {
  const Floats x = drawn(16, 100, 101);
  const Floats y = drawn(16, 100, 101, 2);
  const Op& cdist = *find_op("cdist");
  EXPECT_TRUE(accepts(evaluate(cdist, pair_of(x, y, true), precision()), {{by_products(x, y)}}));
  EXPECT_FALSE(accepts(evaluate(cdist, pair_of(x, y, false), precision()), {{by_products(x, y)}}));
}

TEST(Distances, OfLongOrdinaryRowsShowAnErrorOfOnePercent) {
  const Floats x = drawn(4096, -4, 4);
  const Floats y = drawn(4096, -4, 4, 2);
  const Answer answer = evaluate(*find_op("cdist"), pair_of(x, y, true), precision());
  EXPECT_TRUE(accepts(answer, {{by_products(x, y)}}));
  EXPECT_FALSE(accepts(answer, {{1.01 * by_products(x, y)}}));
}

TEST(Distances, BetweenEqualRowsHaveAFiniteGradient) {
  const Floats x{1.5F, -2.25F};
  for (const bool allow_matmul : {false, true}) {
    const Answer answer = differentiate(*find_op("cdist"), pair_of(x, x, allow_matmul),
                                        {tensor({1}, {1, 1})}, precision());
    EXPECT_TRUE(accepts(answer, {{0, 0}, {0, 0}}));
    EXPECT_FALSE(accepts(answer, {{kNaN, 0}, {0, 0}}));
  }
}

}  // namespace
}  // namespace opconform::test::scan_and_distance
