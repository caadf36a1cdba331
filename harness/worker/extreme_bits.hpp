#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace opconform::worker {

/// Sums up many copies of a result, which may differ, in at most four. For each element it keeps
/// the least and the greatest bit pattern of each sign. Within a sign, bit patterns are in the
/// order of their magnitudes or values, with NaN beyond infinity. So if those four are right, all
/// copies are, whatever the dtype.
class ExtremeBits {
 public:
  /// `width` is the bytes of an element: 1, 2, 4 or 8.
  ExtremeBits(std::vector<uint8_t> first, size_t width);

  void add(std::span<const uint8_t> copy);

  /// The first copy if all were the same, and else four, each element of which some copy had.
  [[nodiscard]] std::vector<uint8_t> copies() const;

 private:
  template <class Word>
  void add_words(std::span<const uint8_t> copy);

  std::vector<uint8_t> first_;
  size_t width_;
  /// Empty until a copy differs from the first.
  std::vector<uint8_t> extremes_;
};

}  // namespace opconform::worker
