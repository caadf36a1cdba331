#include "devices/kernels/narrow_float.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "devices/kernels/byte_floats.hpp"

namespace opconform::kernels {
namespace {

template <class Format>
class EveryFormat : public testing::Test {};
using Formats = testing::Types<Float16, BFloat16>;
TYPED_TEST_SUITE(EveryFormat, Formats);

TYPED_TEST(EveryFormat, EveryPatternSurvivesARoundTrip) {
  for (uint32_t bits = 0; bits < 2 * TypeParam::kSign; ++bits) {
    const float value = TypeParam::decode(bits);
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(TypeParam::round(value))) << bits;
    } else {
      ASSERT_EQ(TypeParam::encode(value), bits);
    }
  }
}

TYPED_TEST(EveryFormat, MidpointsGoToEvenAndTheirNeighboursToNearest) {
  for (uint32_t bits = 0; bits + 1 < TypeParam::kOverflow; ++bits) {
    const double midpoint = (double{TypeParam::decode(bits)} + TypeParam::decode(bits + 1)) / 2;
    ASSERT_EQ(TypeParam::encode(midpoint), bits + bits % 2);
    ASSERT_EQ(TypeParam::encode(std::nextafter(midpoint, 0.0)), bits);
    ASSERT_EQ(TypeParam::encode(std::nextafter(midpoint, HUGE_VAL)), bits + 1);
  }
}

// Every pattern of the bits that any format keeps or rounds by, with the lower ones at their ends.
TYPED_TEST(EveryFormat, FloatsAreEncodedAsDoublesAre) {
  for (uint32_t high = 0; high < 1 << 20; ++high) {
    for (const uint32_t low : {0, 1, 0xfff}) {
      const auto value = same_bits<float>(high << 12 | low);
      if (TypeParam::encode_float(value) != TypeParam::encode(value)) FAIL() << value;
    }
  }
}

TEST(NarrowFloat, RangesAreThoseOfTheFormats) {
  EXPECT_EQ(Float16::decode(1), 0x1p-24F);
  EXPECT_EQ(Float16::round(65519), 65504);
  EXPECT_EQ(Float16::round(65520), INFINITY);
  EXPECT_EQ(BFloat16::round(3.14F), 3.140625F);
}

TEST(ByteFloat, EveryCodeSurvivesARoundTripAndMidpointsGoToEven) {
  for (const oc_dtype dtype :
       {OC_FLOAT8_E4M3FN, OC_FLOAT8_E5M2, OC_FLOAT8_E4M3FNUZ, OC_FLOAT8_E5M2FNUZ, OC_FLOAT6_E2M3FN,
        OC_FLOAT6_E3M2FN, OC_FLOAT4_E2M1FN}) {
    const ByteFloat format = ByteFloat::of(dtype);
    for (uint32_t code = 0; code < format.largest_code(); ++code) {
      const double midpoint = (double{format.decode(code)} + format.decode(code + 1)) / 2;
      ASSERT_EQ(format.encode(format.decode(code)), code);
      ASSERT_EQ(format.encode(midpoint), code + code % 2);
      ASSERT_EQ(format.encode(std::nextafter(midpoint, 0.0)), code);
      ASSERT_EQ(format.encode(-std::nextafter(midpoint, HUGE_VAL)), format.sign() + code + 1);
    }
  }
}

TEST(ByteFloat, EachFormatOverflowsInItsOwnWay) {
  const auto stored = [](oc_dtype dtype, double value) {
    return decode_byte_float(dtype, encode_byte_float(dtype, value));
  };
  EXPECT_EQ(stored(OC_FLOAT8_E5M2, -61439), -57344);
  EXPECT_EQ(stored(OC_FLOAT8_E5M2, -61440), -INFINITY);
  EXPECT_EQ(stored(OC_FLOAT8_E4M3FN, 464), 448);
  EXPECT_TRUE(std::isnan(stored(OC_FLOAT8_E4M3FN, 465)));
  EXPECT_TRUE(std::isnan(stored(OC_FLOAT8_E4M3FNUZ, 248)));
  EXPECT_EQ(stored(OC_FLOAT4_E2M1FN, -INFINITY), -6);
  EXPECT_TRUE(std::isnan(stored(OC_FLOAT8_E8M0FNU, 0x1.8p127)));
}

TEST(NarrowFloat, LargeIntegersAreRoundedOnce) {
  const int64_t just_past_a_midpoint = (int64_t{1} << 60) + (int64_t{1} << 52) + 1;
  EXPECT_EQ(BFloat16::decode(BFloat16::encode(round_to_odd(just_past_a_midpoint))), 0x1.02p60F);
  EXPECT_EQ(BFloat16::decode(BFloat16::encode(round_to_odd(1 - just_past_a_midpoint))), -0x1p60F);
  EXPECT_EQ(round_to_odd(INT64_MIN), -0x1p63);
}

}  // namespace
}  // namespace opconform::kernels
