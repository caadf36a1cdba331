#include <gtest/gtest.h>
#include <mpfr.h>

#include <random>

#include "reference/tensor.hpp"

namespace opconform {
namespace {

constexpr std::array kNarrowFloats{DType::float8_e4m3fn, DType::float8_e5m2, DType::float16,
                                   DType::bfloat16};

TEST(FloatFormat, DecodesKnownPatterns) {
  EXPECT_EQ(format_of(DType::float16).decode(0x3c00), 1);
  EXPECT_EQ(format_of(DType::float16).decode(0x8001), -0x1p-24);
  EXPECT_EQ(format_of(DType::float16).decode(0x7c00), kInfinity);
  EXPECT_EQ(format_of(DType::bfloat16).decode(0x4049), 3.140625);
  EXPECT_EQ(format_of(DType::float8_e4m3fn).decode(0x7e), 448);
  EXPECT_EQ(format_of(DType::float8_e4m3fn).decode(0x78), 256);
  EXPECT_TRUE(std::isnan(format_of(DType::float8_e4m3fn).decode(0x7f)));
  EXPECT_EQ(format_of(DType::float8_e5m2).decode(0x7b), 57344);
  EXPECT_EQ(format_of(DType::float8_e5m2).decode(0xfc), -kInfinity);
}

TEST(FloatFormat, EveryNarrowPatternSurvivesARoundTrip) {
  for (const DType dtype : kNarrowFloats) {
    const FloatFormat& format = format_of(dtype);
    for (uint64_t bits = 0; bits < uint64_t{1} << format.bits; ++bits) {
      const double value = format.decode(bits);
      ASSERT_TRUE(std::isnan(value) ? std::isnan(format.decode(format.encode(value)))
                                    : format.encode(value) == bits)
          << name_of(dtype) << " " << bits;
    }
  }
}

TEST(FloatFormat, EveryMidpointGoesToEvenAndItsNeighboursToNearest) {
  for (const DType dtype : kNarrowFloats) {
    const FloatFormat& format = format_of(dtype);
    for (uint64_t bits = 0; format.decode(bits) < format.largest; ++bits) {
      const double middle = (format.decode(bits) + format.decode(bits + 1)) / 2;
      ASSERT_EQ(format.encode(middle), bits + bits % 2) << name_of(dtype);
      ASSERT_EQ(format.encode(std::nextafter(middle, 0)), bits) << name_of(dtype);
      ASSERT_EQ(format.encode(std::nextafter(middle, kInfinity)), bits + 1) << name_of(dtype);
    }
  }
}

TEST(FloatFormat, OverflowDoesNotSaturate) {
  EXPECT_EQ(as_stored(464, DType::float8_e4m3fn), 448);
  EXPECT_TRUE(std::isnan(as_stored(465, DType::float8_e4m3fn)));
  EXPECT_TRUE(std::isnan(as_stored(-kInfinity, DType::float8_e4m3fn)));
  EXPECT_EQ(as_stored(61439, DType::float8_e5m2), 57344);
  EXPECT_EQ(as_stored(61440, DType::float8_e5m2), kInfinity);
  EXPECT_EQ(as_stored(65519.99, DType::float16), 65504);
  EXPECT_EQ(as_stored(-65520, DType::float16), -kInfinity);
}

TEST(FloatFormat, Float32AgreesWithTheHardware) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 200'000; ++i) {
    const double x = std::ldexp(static_cast<double>(static_cast<int64_t>(random())),
                                static_cast<int>(random() % 320) - 240);
    const auto rounded = static_cast<float>(x);
    ASSERT_EQ(format_of(DType::float32).encode(x), std::bit_cast<uint32_t>(rounded)) << x;
    ASSERT_EQ(format_of(DType::float32).decode(std::bit_cast<uint32_t>(rounded)), rounded);
  }
}

TEST(FloatFormat, LargeIntegersRoundOnceAsInMpfr) {
  for (const DType dtype : {DType::bfloat16, DType::float32, DType::float64}) {
    const int precision = format_of(dtype).precision;
    mpfr_t rounded;
    mpfr_init2(rounded, precision);
    for (const int64_t nudge : {-1, 0, 1}) {
      for (const int64_t sign : {-1, 1}) {
        const int64_t integer =
            sign * ((int64_t{1} << 62) + (int64_t{1} << (62 - precision)) + nudge);
        mpfr_set_si(rounded, integer, MPFR_RNDN);
        EXPECT_EQ(as_stored(to_real(integer, dtype), dtype), mpfr_get_d(rounded, MPFR_RNDN))
            << integer;
      }
    }
    mpfr_clear(rounded);
  }
  EXPECT_EQ(to_real(INT64_MIN, DType::float32), -0x1p63);
}

TEST(Integers, WrapAtTheirWidth) {
  EXPECT_EQ(wrap(128, DType::int8), -128);
  EXPECT_EQ(wrap(-1, DType::uint8), 255);
  EXPECT_EQ(wrap(int64_t{1} << 32, DType::int32), 0);
  EXPECT_EQ((Integer(INT64_MAX) + 1).value, INT64_MIN);
  EXPECT_EQ(abs(Integer(INT64_MIN)).value, INT64_MIN);
  EXPECT_EQ(decode({DType::int16, {2}}, Bytes{0xfe, 0xff, 0x01, 0x01}).integers[0].value, -2);
}

}  // namespace
}  // namespace opconform
