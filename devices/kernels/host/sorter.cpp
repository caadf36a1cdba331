#include "devices/kernels/host/sorter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <numeric>

namespace opconform::kernels {
namespace {

constexpr int kDigitBits = 8;
constexpr uint64_t kLargestDigit = (1 << kDigitBits) - 1;
// Up to here, comparing all pairs costs less than counting digits.
constexpr size_t kShortRow = 32;

// A key's place is the number of keys that go before it.
void sort_by_pairs(std::span<const int64_t> keys, int64_t* order) {
  for (size_t i = 0; i < keys.size(); ++i) {
    size_t place = 0;
    for (size_t j = 0; j < i; ++j) place += keys[j] <= keys[i] ? 1 : 0;
    for (size_t j = i + 1; j < keys.size(); ++j) place += keys[j] < keys[i] ? 1 : 0;
    order[place] = static_cast<int64_t>(i);
  }
}

}  // namespace

void Sorter::sort(std::span<const int64_t> keys, int64_t* order) {
  if (std::ranges::is_sorted(keys)) return std::iota(order, order + keys.size(), int64_t{0});
  if (keys.size() <= kShortRow) return sort_by_pairs(keys, order);
  sort_by_digits(keys, order);
}

// From the lowest digit up, passing over the bits in which all keys agree.
void Sorter::sort_by_digits(std::span<const int64_t> keys, int64_t* order) {
  entries_.resize(keys.size());
  spare_.resize(keys.size());
  const auto lowest = static_cast<uint64_t>(std::ranges::min(keys));
  uint64_t unsorted_bits = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    entries_[i] = {static_cast<uint64_t>(keys[i]) - lowest, static_cast<int64_t>(i)};
    unsorted_bits |= entries_[i].key;
  }
  while (unsorted_bits != 0) {
    const int shift = std::countr_zero(unsorted_bits);
    sort_by_digit(shift);
    unsorted_bits &= ~(kLargestDigit << shift);
  }
  std::ranges::transform(entries_, order, &Entry::position);
}

void Sorter::sort_by_digit(int shift) {
  const auto digit = [shift](const Entry& entry) { return entry.key >> shift & kLargestDigit; };
  std::array<size_t, kLargestDigit + 1> places{};
  for (const Entry& entry : entries_) ++places[digit(entry)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
  Entry* sorted = spare_.data();
  for (const Entry& entry : entries_) sorted[places[digit(entry)]++] = entry;
  entries_.swap(spare_);
}

}  // namespace opconform::kernels
