#include "reference/families/ranking.hpp"

#include <numeric>

// Neither sort branches on a comparison, since random keys defeat prediction.
namespace opconform {
namespace {

constexpr size_t kShortRow = 32;

/// Each item's place is the number of those that belong before it.
void sort_by_counting(std::vector<Keyed>& items) {
  std::array<Keyed, kShortRow> given;
  std::ranges::copy(items, given.begin());
  for (size_t i = 0, count = items.size(); i < count; ++i) {
    size_t place = 0;
    for (size_t j = 0; j < i; ++j) place += given[j].key <= given[i].key ? 1 : 0;
    for (size_t j = i + 1; j < count; ++j) place += given[j].key < given[i].key ? 1 : 0;
    items[place] = given[i];
  }
}

/// A radix sort that skips the bits in which all keys agree, as most do in a narrow dtype.
void sort_by_bytes(std::vector<Keyed>& items) {
  const auto least = static_cast<uint64_t>(std::ranges::min(items, {}, &Keyed::key).key);
  const auto height = [least](Keyed item) { return static_cast<uint64_t>(item.key) - least; };
  uint64_t varying = 0;
  for (const Keyed item : items) varying |= height(item);
  std::vector<Keyed> sorted(items.size());
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    varying &= ~(uint64_t{0xff} << shift);
    std::array<size_t, 256> places{};
    for (const Keyed item : items) ++places[height(item) >> shift & 0xff];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
    for (const Keyed item : items) sorted[places[height(item) >> shift & 0xff]++] = item;
    items.swap(sorted);
  }
}

}  // namespace

void sort_by_key(std::vector<Keyed>& items) {
  items.size() <= kShortRow ? sort_by_counting(items) : sort_by_bytes(items);
}

}  // namespace opconform
