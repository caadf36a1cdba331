#include "devices/kernels/divisor.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <vector>

namespace opconform::kernels {
namespace {

// Small ones, those around each power of two, and random ones of each size.
std::vector<int64_t> awkward_numbers() {
  std::vector<int64_t> numbers(100);
  std::iota(numbers.begin(), numbers.end(), 1);
  std::mt19937_64 random;
  for (int bits = 2; bits < 63; ++bits) {
    const int64_t power = int64_t{1} << bits;
    numbers.insert(numbers.end(),
                   {power - 1, power, power + 1, power + static_cast<int64_t>(random() % power)});
  }
  numbers.push_back(INT64_MAX);
  return numbers;
}

TEST(Divisor, DividesAsIntegersDo) {
  const std::vector<int64_t> numbers = awkward_numbers();
  for (const int64_t value : numbers) {
    const Divisor divisor(value);
    for (const int64_t number : numbers) {
      const int64_t multiple = number / value * value;
      for (const int64_t dividend : {number, multiple, multiple > 0 ? multiple - 1 : 0}) {
        ASSERT_EQ(dividend / divisor, dividend / value) << dividend << " / " << value;
        ASSERT_EQ(dividend % divisor, dividend % value) << dividend << " % " << value;
      }
    }
  }
}

TEST(Divisor, HoldsTheExtentOfAnEmptyArray) { EXPECT_EQ(int64_t{Divisor(0)}, 0); }

}  // namespace
}  // namespace opconform::kernels
