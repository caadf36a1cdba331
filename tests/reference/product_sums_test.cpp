#include "reference/families/product_sums.hpp"

#include <gtest/gtest.h>

#include <random>

#include "support/reference_calls.hpp"

namespace opconform::test {
namespace {

struct ManySums : testing::Test {
  static constexpr int64_t kRows = 13;
  static constexpr int64_t kColumns = 19;
  static constexpr int64_t kDepth = 300;

  ArithmeticScope scope{precision(DType::float32)};
  std::mt19937 engine{7};
  std::vector<Ball> x = draw(kRows * kDepth);
  std::vector<Ball> y = draw(kColumns * kDepth);

  std::vector<Ball> draw(int64_t count) {
    std::vector<Ball> values(count);
    for (Ball& value : values) value = std::uniform_real_distribution<float>(-4, 4)(engine);
    return values;
  }

  void expect_as_one_by_one() const {
    const Lines rows{x.data(), kRows, kDepth};
    const Lines columns = Lines{y.data(), kDepth, kColumns}.transposed();
    int64_t visited = 0;
    ProductSums(columns, true).for_each_sum(rows, [&](int64_t i, int64_t j, const Sum<>& sum) {
      ++visited;
      Sum<> plain;
      for (int64_t k = 0; k < kDepth; ++k) plain.add_product(rows.at(i, k), columns.at(j, k));
      for (const Deviations deviations : {kAnySigns, kRandomSigns}) {
        const Ball got = sum.total_within(deviations);
        const Ball want = plain.total_within(deviations);
        EXPECT_TRUE(got.value == want.value || (std::isnan(got.value) && std::isnan(want.value)));
        EXPECT_GE(got.radius * (1 + 1e-12), want.radius) << i << ", " << j;
        EXPECT_LE(got.radius, want.radius * widest) << i << ", " << j;
      }
    });
    EXPECT_EQ(visited, kRows * kColumns);
  }

  double widest = 1 + 1e-6;
};

TEST_F(ManySums, OfExactFactorsAreThoseOfOneTermAfterAnother) { expect_as_one_by_one(); }

TEST_F(ManySums, OfWholeNumbersAndZerosStayExact) {
  for (Ball& factor : x) factor = std::trunc(factor.value);
  for (Ball& factor : y) factor = std::trunc(factor.value);
  // A fraction that meets only a zero spoils nothing in that sum.
  x[0] = 0;
  y[0] = 0.5;
  expect_as_one_by_one();
}

TEST_F(ManySums, CarryTheRadiiOfFewOrAllFactors) {
  widest = 1.1;
  x[5].radius = 1e-3;
  y[77].radius = 1e-2;
  expect_as_one_by_one();
  for (Ball& factor : x) factor.radius = std::abs(factor.value) * 1e-3;
  for (Ball& factor : y) factor.radius = std::abs(factor.value) * 1e-3;
  expect_as_one_by_one();
}

TEST_F(ManySums, KeepASpecialValueToItsOwnLine) {
  x[3 * kDepth + 1] = kNaN;
  x[4 * kDepth] = unconstrained(1);
  y[2] = kInfinity;
  y[9] = 1e-300;
  expect_as_one_by_one();
}

}  // namespace
}  // namespace opconform::test
