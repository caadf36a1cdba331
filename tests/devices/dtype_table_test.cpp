#include "devices/kernels/dtype_table.hpp"

#include <gtest/gtest.h>

#include <opconform/errors.hpp>

#include "devices/kernels/dtypes.hpp"

namespace opconform::kernels {
namespace {

TEST(DTypeTable, HasARowForEveryDTypeOfTheSdk) {
  for (const NamedDType& entry : kDTypes) {
    EXPECT_TRUE(kKnownDTypes.contains(entry.dtype)) << entry.name;
  }
  EXPECT_THROW(compute_dtype(OC_DTYPE(3, 64)), Unsupported);  // DLPack's opaque handle.
}

TEST(DTypeTable, RangesFollowTheWidthAndSignInTheDTypeCode) {
  for (const NamedDType& entry : kDTypes) {
    if (!kIntegers.contains(entry.dtype)) continue;
    const bool is_signed = OC_DTYPE_CODE(entry.dtype) == OC_DTYPE_CODE(OC_INT8);
    const uint64_t all_ones = UINT64_MAX >> (64 - 8 * OC_DTYPE_BYTES(entry.dtype));
    const auto highest = static_cast<int64_t>(is_signed ? all_ones >> 1 : all_ones);
    EXPECT_EQ(integer_range(entry.dtype).highest, highest) << entry.name;
    EXPECT_EQ(integer_range(entry.dtype).lowest, is_signed ? -highest - 1 : 0) << entry.name;
    EXPECT_EQ(encode(entry.dtype, -1), all_ones) << entry.name;
  }
}

TEST(DTypeTable, EncodesANumberAsEachKindOfDType) {
  EXPECT_EQ(encode(OC_BOOL, 256), 1U);
  EXPECT_EQ(encode(OC_UINT8, 257.9), 1U);
  EXPECT_EQ(encode(OC_FLOAT8_E4M3FN, 1), 0x38U);
  EXPECT_EQ(encode(OC_FLOAT8_E5M2, 1), 0x3cU);
  EXPECT_EQ(encode(OC_FLOAT16, 1), 0x3c00U);
  EXPECT_EQ(encode(OC_BFLOAT16, 1), 0x3f80U);
  EXPECT_EQ(encode(OC_FLOAT32, 1), 0x3f800000U);
  EXPECT_EQ(encode(OC_FLOAT64, 1), 0x3ff0000000000000U);
}

TEST(IntegerCodec, WideUnsignedIntegersWrapAndStayPositive) {
  using Codec = IntegerCodec<uint16_t>;
  EXPECT_EQ(Codec::decode(Codec::encode(-1)), 65535);
  EXPECT_EQ(Codec::decode(Codec::from_double(65536 + 40000.5)), 40000);
}

}  // namespace
}  // namespace opconform::kernels
