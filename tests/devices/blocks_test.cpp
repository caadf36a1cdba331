#include "devices/kernels/host/blocks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <random>
#include <span>
#include <vector>

#include "devices/kernels/host/map.hpp"

namespace opconform::kernels {
namespace {

const Shape kShape{3, 5, 47};

std::vector<uint64_t> random_memory() {
  std::vector<uint64_t> memory(element_count(kShape));
  std::ranges::generate(memory, std::mt19937_64());
  return memory;
}

std::vector<Array> views_of(std::vector<uint64_t>& memory, oc_dtype dtype) {
  const Array dense = Array::dense(memory.data(), dtype, kShape);
  Array flushing = dense;
  flushing.flushes_subnormals = true;
  return {dense,
          flushing,
          dense.permuted({2, 0, 1}),
          dense.flipped(2),
          dense.sliced(2, 3, 20),
          dense.sliced(1, 1, 1).broadcast_to(kShape),
          dense.sliced(2, 1, 1).broadcast_to(kShape),
          dense.reshaped({}).broadcast_to(kShape)};
}

template <class T>
void expect_what_elements_do(DTypes dtypes) {
  constexpr int64_t kFirst = 2;
  for (const NamedDType& entry : kDTypes) {
    if (!dtypes.contains(entry.dtype)) continue;
    std::vector<uint64_t> memory = random_memory();
    for (const Array& view : views_of(memory, entry.dtype)) {
      SCOPED_TRACE(entry.name + to_string(view.strides));
      const Elements<T> elements(view);
      const int64_t count = view.size() - kFirst - 1;
      std::vector<T> wanted(count);
      std::vector<T> block(count);
      for (int64_t i = 0; i < count; ++i) wanted[i] = elements[kFirst + i];
      const T* loaded = view_block(elements, kFirst, count, block.data());
      ASSERT_TRUE(
          std::ranges::equal(as_bytes(std::span(wanted)), as_bytes(std::span(loaded, count))));

      std::memcpy(block.data(), random_memory().data(), count * sizeof(T));
      const std::vector<uint64_t> before = memory;
      for (int64_t i = 0; i < count; ++i) elements.store(kFirst + i, block[i]);
      const std::vector<uint64_t> after = memory;
      std::ranges::copy(before, memory.begin());
      store_block(elements, kFirst, count, block.data());
      ASSERT_EQ(memory, after);
    }
  }
}

TEST(Blocks, LoadAndStoreWhatElementsDo) {
  expect_what_elements_do<float>((kFloats | kFloat8s) - DTypes{OC_FLOAT64});
  expect_what_elements_do<double>({OC_FLOAT64});
  expect_what_elements_do<int64_t>(kIntegers | DTypes{OC_BOOL});
  expect_what_elements_do<Bits>(kCommonDTypes);
}

TEST(Layout, GivesTheSumOfIndicesTimesStrides) {
  std::vector<uint64_t> memory = random_memory();
  for (const Array& view : views_of(memory, OC_INT8)) {
    const Layout layout(view);
    for (int64_t position = 0; position < view.size(); ++position) {
      int64_t offset = 0;
      int64_t rest = position;
      for (int axis = view.rank(); axis-- > 0; rest /= view.shape[axis]) {
        offset += rest % view.shape[axis] * view.strides[axis];
      }
      ASSERT_EQ(layout.offset(position), offset) << to_string(view.strides);
    }
  }
}

TEST(Zipped, GivesInBulkWhatItGivesOneByOne) {
  std::vector<uint64_t> memory = random_memory();
  const Array dense = Array::dense(memory.data(), OC_INT64, kShape);
  const auto zip = zipped(std::minus<>(), Elements<Bits>(dense), Elements<Bits>(dense.flipped(1)));
  std::vector<Bits> block(dense.size() - 1);
  produce(zip, 1, std::ssize(block), block.data());
  for (int64_t i = 0; i < std::ssize(block); ++i) ASSERT_EQ(block[i], zip(i + 1)) << i;
}

TEST(ByRows, GivesInBulkWhatItGivesOneByOne) {
  for (const int64_t length : {1, 3, 7, 100}) {
    const auto rows = by_rows(
        Divisor(length), [](int64_t row) { return 1000 * row; }, std::plus<>());
    std::vector<int64_t> block(20);
    produce(rows, 5, std::ssize(block), block.data());
    for (int64_t i = 0; i < std::ssize(block); ++i) ASSERT_EQ(block[i], rows(i + 5)) << i;
  }
}

}  // namespace
}  // namespace opconform::kernels
