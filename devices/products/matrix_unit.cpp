#include "devices/products/matrix_unit.hpp"

#include <bit>

namespace opconform::products {
namespace {

constexpr int32_t kLeastFloat16Exponent = -14;
constexpr int32_t kLeastFloat32Exponent = -126;
// Terms are never aligned to an exponent below this one less the fraction bits.
constexpr int32_t kAlignmentFloor = -108;

// A subnormal has its format's least exponent. That of zero is too low to count in any product.
int32_t aligning_exponent(float x, int32_t least) {
  const int32_t magnitude = std::bit_cast<int32_t>(x) & INT32_MAX;
  const int32_t exponent = (magnitude >> 23) - 127;
  return magnitude == 0 ? -1000 : exponent < least ? least : exponent;
}

double power_of_two(int32_t exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

// Toward zero, except that an overflow gives infinity and a zero is positive.
float truncated_to_float(double x) {
  constexpr uint64_t kExtraBits = (uint64_t{1} << 29) - 1;
  const double whole_subnormals = std::trunc(x * 0x1p149) * 0x1p-149;
  const uint64_t bits = std::bit_cast<uint64_t>(whole_subnormals) & ~kExtraBits;
  return static_cast<float>(std::bit_cast<double>(bits)) + 0.0F;
}

// Adds the terms from `first` up to `end`. A double holds every product and aligned sum exactly.
Strip<float> unit_step(Strip<float> total, const Products<float>& terms, int64_t first, int64_t end,
                       int fraction_bits, int32_t least_exponent) {
  int32_t largest[kStripWidth];
  for (int j = 0; j < kStripWidth; ++j) {
    largest[j] = std::max(aligning_exponent(total.lanes[j], kLeastFloat32Exponent),
                          kAlignmentFloor - fraction_bits);
  }
  for (int64_t i = first; i < end; ++i) {
    const int32_t of_row = aligning_exponent(terms.row[i], least_exponent);
    for (int j = 0; j < kStripWidth; ++j) {
      const int32_t exponent = of_row + aligning_exponent(terms.factors(i)[j], least_exponent);
      largest[j] = exponent > largest[j] ? exponent : largest[j];
    }
  }
  // Scaled so that the last bit that is kept is worth 1.
  double scale[kStripWidth];
  double sum[kStripWidth];
  for (int j = 0; j < kStripWidth; ++j) {
    scale[j] = power_of_two(fraction_bits - largest[j]);
    sum[j] = std::trunc(total.lanes[j] * scale[j]);
  }
  for (int64_t i = first; i < end; ++i) {
    const double of_row = terms.row[i];
    for (int j = 0; j < kStripWidth; ++j)
      sum[j] += std::trunc(of_row * terms.factors(i)[j] * scale[j]);
  }
  for (int j = 0; j < kStripWidth; ++j)
    total.lanes[j] = truncated_to_float(sum[j] * power_of_two(largest[j] - fraction_bits));
  return total;
}

}  // namespace

void MatrixUnit::add_product(oc_dtype dtype, const Matrix<float>& total, const Matrix<float>& left,
                             const Matrix<float>& right) const {
  const int32_t least = dtype == OC_FLOAT16 ? kLeastFloat16Exponent : kLeastFloat32Exponent;
  update_by_strips(total, left, right, [&](Strip<float> sum, const Products<float>& terms) {
    for (int64_t first = 0; first < terms.count; first += products) {
      const int64_t end = std::min(first + products, terms.count);
      sum = unit_step(sum, terms, first, end, fraction_bits, least);
    }
    return sum;
  });
}

}  // namespace opconform::products
