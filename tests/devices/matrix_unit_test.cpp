// The expected values were computed with Microsoft's MMA-Sim 2.1.1, from the inputs below.
#include "devices/products/matrix_unit.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace opconform::products {
namespace {

struct Exponents {
  int least, greatest;
};

// Whole numbers that fit the dtype's significand, times powers of two. One in eight is zero.
std::vector<float> unit_factors(size_t count, uint32_t seed, oc_dtype dtype, Exponents exponents) {
  const int limit = dtype == OC_FLOAT16 ? 2048 : 256;
  std::minstd_rand random(seed);
  std::vector<float> factors(count);
  for (float& factor : factors) {
    const auto bits = static_cast<int>(random());
    const int exponent =
        exponents.least + (bits >> 16) % (exponents.greatest - exponents.least + 1);
    const auto whole = static_cast<float>(bits % (2 * limit) - limit);
    factor = (bits >> 13) % 8 == 0 ? 0 : std::ldexp(whole, exponent);
  }
  return factors;
}

// Of the bits of a product whose last step and last strip are both incomplete.
uint32_t product_digest(MatrixUnit unit, oc_dtype dtype, Exponents of_left, Exponents of_right) {
  constexpr int64_t kRows = 5;
  constexpr int64_t kDepth = 37;
  constexpr int64_t kColumns = 19;
  std::vector<float> left = unit_factors(kRows * kDepth, 1, dtype, of_left);
  std::vector<float> right = unit_factors(kDepth * kColumns, 2, dtype, of_right);
  std::vector<float> product(kRows * kColumns);
  unit.add_product(dtype, {product.data(), kRows, kColumns}, {left.data(), kRows, kDepth},
                   {right.data(), kDepth, kColumns});
  uint32_t digest = 0;
  for (const float x : product) digest = digest * 31 + std::bit_cast<uint32_t>(x);
  return digest;
}

float unit_dot(MatrixUnit unit, std::vector<float> x, std::vector<float> y) {
  float total = 0;
  unit.add_product(OC_FLOAT16, {&total, 1, 1}, {x.data(), 1, std::ssize(x)},
                   {y.data(), std::ssize(y), 1});
  return total;
}

TEST(MatrixUnit, EachGenerationKeepsOneMoreBitBesideLargeProducts) {
  const std::vector<float> x{1, -1, 0x1p-12F, 0x1p-12F};
  const std::vector<float> y{1, 1, 0x1.8p-11F, 0x1p-13F};
  EXPECT_EQ(unit_dot(kVolta, x, y), 0x1p-23F);
  EXPECT_EQ(unit_dot(kAmpere, x, y), 0x1.8p-23F);
  EXPECT_EQ(unit_dot(kHopper, x, y), 0x1.cp-23F);
}

TEST(MatrixUnit, MatchesTheSimulatorOnOrdinaryFactors) {
  EXPECT_EQ(product_digest(kVolta, OC_FLOAT16, {-12, -8}, {-12, -8}), 0x5750894fU);
  EXPECT_EQ(product_digest(kAmpere, OC_FLOAT16, {-12, -8}, {-12, -8}), 0x870dcc2fU);
  EXPECT_EQ(product_digest(kHopper, OC_FLOAT16, {-12, -8}, {-12, -8}), 0x96308706U);
  EXPECT_EQ(product_digest(kAmpere, OC_BFLOAT16, {-16, -5}, {-16, -5}), 0x47b4b4f6U);
  EXPECT_EQ(product_digest(kHopper, OC_BFLOAT16, {-16, -5}, {-16, -5}), 0x8403c254U);
}

TEST(MatrixUnit, MatchesTheSimulatorOnSubnormalFactors) {
  EXPECT_EQ(product_digest(kVolta, OC_FLOAT16, {-24, -22}, {-12, 4}), 0x71ac24ddU);
  EXPECT_EQ(product_digest(kAmpere, OC_FLOAT16, {-24, -22}, {-12, 4}), 0xfd1628f0U);
  EXPECT_EQ(product_digest(kHopper, OC_FLOAT16, {-24, -22}, {-12, 4}), 0x9f868be1U);
  EXPECT_EQ(product_digest(kAmpere, OC_BFLOAT16, {-133, -131}, {90, 110}), 0x9dca7c4aU);
  EXPECT_EQ(product_digest(kHopper, OC_BFLOAT16, {-133, -131}, {90, 110}), 0xb928e636U);
}

TEST(MatrixUnit, MatchesTheSimulatorOnSubnormalResults) {
  EXPECT_EQ(product_digest(kAmpere, OC_BFLOAT16, {-82, -76}, {-82, -76}), 0x0c2ad7d3U);
  EXPECT_EQ(product_digest(kHopper, OC_BFLOAT16, {-82, -76}, {-82, -76}), 0xf7fa6d17U);
}

TEST(MatrixUnit, CarriesInfinityAndNanThroughLaterSteps) {
  const std::vector<float> ones(6, 1);
  EXPECT_EQ(unit_dot(kVolta, {-INFINITY, 1, 1, 1, 1, 1}, ones), -INFINITY);
  EXPECT_TRUE(std::isnan(unit_dot(kVolta, {INFINITY, 1, 1, 1, 1, -INFINITY}, ones)));
  EXPECT_TRUE(std::isnan(unit_dot(kVolta, {INFINITY, 1}, {0, 1})));
}

}  // namespace
}  // namespace opconform::products
