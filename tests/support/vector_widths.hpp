#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>

#include "reference/numbers/vectorised.hpp"

namespace opconform::test {

/// Runs a test with the loops compiled for each instruction set that this processor has.
class WithEachVectorWidth : public testing::TestWithParam<Vectors> {
  void SetUp() override {
    if (GetParam() > widest_vectors()) GTEST_SKIP() << "this processor lacks the instructions";
    vectors_in_use = GetParam();
  }
  void TearDown() override { vectors_in_use = widest_vectors(); }
};

inline const auto kVectorWidths =
    testing::Values(Vectors::baseline, Vectors::avx2, Vectors::avx512);

inline std::string name_of_width(const testing::TestParamInfo<Vectors>& width) {
  return std::array{"baseline", "avx2", "avx512"}[static_cast<size_t>(width.param)];
}

}  // namespace opconform::test
