#include "harness/worker/extreme_bits.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace opconform::worker {

ExtremeBits::ExtremeBits(std::vector<uint8_t> first, size_t width)
    : first_(std::move(first)), width_(width) {}

/// The extremes as unsigned numbers are the least pattern without the sign bit and the greatest
/// with it. Those as signed numbers are the other two.
template <class Word>
void ExtremeBits::add_words(std::span<const uint8_t> copy) {
  const auto keep = [&](size_t plane, auto choose) {
    uint8_t* kept = &extremes_[plane * copy.size()];
    for (size_t at = 0; at < copy.size(); at += sizeof(Word)) {
      Word before;
      Word now;
      std::memcpy(&before, kept + at, sizeof(Word));
      std::memcpy(&now, &copy[at], sizeof(Word));
      now = choose(before, now);
      std::memcpy(kept + at, &now, sizeof(Word));
    }
  };
  using Signed = std::make_signed_t<Word>;
  keep(0, [](Word a, Word b) { return std::min(a, b); });
  keep(1, [](Word a, Word b) { return std::max(a, b); });
  keep(2, [](Word a, Word b) { return static_cast<Signed>(a) < static_cast<Signed>(b) ? a : b; });
  keep(3, [](Word a, Word b) { return static_cast<Signed>(a) > static_cast<Signed>(b) ? a : b; });
}

void ExtremeBits::add(std::span<const uint8_t> copy) {
  if (std::memcmp(copy.data(), first_.data(), copy.size()) == 0) return;
  while (extremes_.size() < 4 * first_.size())
    extremes_.insert(extremes_.end(), first_.begin(), first_.end());
  switch (width_) {
    case 1:
      return add_words<uint8_t>(copy);
    case 2:
      return add_words<uint16_t>(copy);
    case 4:
      return add_words<uint32_t>(copy);
    default:
      return add_words<uint64_t>(copy);
  }
}

std::vector<uint8_t> ExtremeBits::copies() const { return extremes_.empty() ? first_ : extremes_; }

}  // namespace opconform::worker
