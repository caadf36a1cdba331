#include "devices/kernels/host/sorter.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace opconform::kernels {
namespace {

TEST(Sorter, AgreesWithAStableSort) {
  std::mt19937_64 random;
  Sorter sorter;
  for (const uint64_t varying_bits :
       {0x0ULL, 0x3ULL, 0x1ffULL, 0x8000000000000001ULL, 0xfff0000000f00000ULL, ~0ULL}) {
    for (const size_t length : {1000, 0, 1, 2, 32, 33, 300}) {
      std::vector<int64_t> keys(length);
      for (int64_t& key : keys) key = static_cast<int64_t>((random() & varying_bits) - 2);
      std::vector<int64_t> wanted(length);
      std::iota(wanted.begin(), wanted.end(), 0);
      std::ranges::stable_sort(wanted, {}, [&](int64_t position) { return keys[position]; });
      std::vector<int64_t> order(length);
      sorter.sort(keys, order.data());
      ASSERT_EQ(order, wanted) << length << " keys that vary in " << varying_bits;
    }
  }
}

}  // namespace
}  // namespace opconform::kernels
