#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

namespace opconform {

/// The bit masks of all subsets of `count` things, those with the fewest members first.
inline std::vector<uint32_t> subsets_by_size(size_t count) {
  std::vector<uint32_t> subsets(1U << count);
  std::iota(subsets.begin(), subsets.end(), 0);
  std::ranges::stable_sort(subsets, {}, [](uint32_t subset) { return std::popcount(subset); });
  return subsets;
}

}  // namespace opconform
