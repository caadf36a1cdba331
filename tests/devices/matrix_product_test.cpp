#include "devices/kernels/host/matrix_product.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace opconform::kernels {
namespace {

template <class T>
class EveryComputeType : public testing::Test {};
using ComputeTypes = testing::Types<float, double, int64_t>;
TYPED_TEST_SUITE(EveryComputeType, ComputeTypes);

TYPED_TEST(EveryComputeType, ProductsAreSummedSliceBySliceInOrder) {
  using T = TypeParam;
  constexpr int64_t kRows = 7;
  constexpr int64_t kDepth = 11;
  constexpr int64_t kSlice = 4;
  const auto keep = [](T total) { return total / 3; };
  std::mt19937_64 random;
  for (int64_t columns = 1; columns < 40; ++columns) {
    std::vector<T> left(kRows * kDepth);
    std::vector<T> right(kDepth * columns);
    std::vector<T> result(kRows * columns);
    for (T& value : left) value = static_cast<T>(static_cast<int64_t>(random()));
    for (T& value : right) value = static_cast<T>(static_cast<int32_t>(random()));
    multiply_in_slices<T>({result.data(), left.data(), right.data(), kRows, kDepth, columns},
                          kSlice, keep);
    for (int64_t i = 0; i < kRows * columns; ++i) {
      T total = 0;
      for (int64_t first = 0; first < kDepth; first += kSlice) {
        T partial = 0;
        for (int64_t k = first; k < std::min(first + kSlice, kDepth); ++k) {
          partial = plus(partial,
                         times(left[i / columns * kDepth + k], right[k * columns + i % columns]));
        }
        total = keep(plus(total, partial));
      }
      ASSERT_EQ(result[i], total) << "element " << i << " with " << columns << " columns";
    }
  }
}

}  // namespace
}  // namespace opconform::kernels
