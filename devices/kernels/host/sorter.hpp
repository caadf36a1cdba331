// Stable sorting of integer keys, without the mispredicted branches of a comparison sort.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace opconform::kernels {

// Keeps its buffers from one row to the next.
class Sorter {
 public:
  // Writes the positions of the keys to `order`: by ascending key, ties in order.
  void sort(std::span<const int64_t> keys, int64_t* order);

 private:
  struct Entry {
    uint64_t key;
    int64_t position;
  };

  void sort_by_digits(std::span<const int64_t> keys, int64_t* order);
  void sort_by_digit(int shift);

  std::vector<Entry> entries_;
  std::vector<Entry> spare_;
};

}  // namespace opconform::kernels
