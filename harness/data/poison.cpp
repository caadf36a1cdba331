#include "harness/data/poison.hpp"

#include <cstring>

#include "reference/admission.hpp"
#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

/// The device sees the poison, so it must tell next to nothing about the answer. It is these bits
/// everywhere, except where they would be right, or off by one as many wrong results are.
constexpr uint64_t kPoisonBits = 0xa5a5a5a5a5a5a5a5;
constexpr int kMostTries = 256;

uint64_t integer_poison(const Result& result, const Admission& admission, int64_t position) {
  uint64_t bits = kPoisonBits;
  for (int tries = 0; tries < kMostTries; ++tries, ++bits) {
    const Integer candidate = wrap(static_cast<int64_t>(bits), result.dtype);
    if (candidate.value != result.integers[position].value &&
        (result.judged_by_check || result.free_integers.contains(position) ||
         !admission.admits(position, candidate)))
      break;
  }
  return bits;
}

/// For a format without NaN: the largest value of the wrong sign.
uint64_t finite_poison(const Result& result, int64_t position) {
  const FloatFormat& format = format_of(result.dtype);
  return format.encode(std::copysign(format.largest, -result.reals[position].value));
}

template <class Word, class Bits>
void write_words(uint8_t* __restrict poison, size_t count, Bits bits) {
  for (size_t i = 0; i < count; ++i) {
    const auto word = static_cast<Word>(bits(i));
    std::memcpy(poison + i * sizeof word, &word, sizeof word);
  }
}

template <class Word>
void write_poison(const Result& result, uint8_t* poison) {
  const Admission admission(result, false, {});
  if (!is_float(result.dtype)) {
    // Poison that followed the reference's sample would look like a sample itself.
    if (result.drawn)
      return write_words<Word>(poison, result.integers.size(),
                               [&](size_t) { return result.drawn->poison; });
    if (!result.other_integers.empty())
      return write_words<Word>(poison, result.integers.size(),
                               [&](size_t i) { return integer_poison(result, admission, i); });
    const auto below =
        static_cast<uint64_t>(wrap(static_cast<int64_t>(kPoisonBits), result.dtype)) - 1;
    return vectorised([=, want = std::span(result.integers)] {
      write_words<Word>(poison, want.size(), [=](size_t i) {
        return kPoisonBits - (static_cast<uint64_t>(want[i].value) - below <= 2 ? 3 : 0);
      });
    });
  }

  const FloatFormat& format = format_of(result.dtype);
  if (!format.has_nan())
    return write_words<Word>(poison, result.reals.size(),
                             [&](size_t i) { return finite_poison(result, i); });

  // NaN with a payload that no arithmetic makes, or where NaN would be right, some number.
  const uint64_t payload = kPoisonBits & ((uint64_t{1} << (format.precision - 1)) - 1);
  const uint64_t nan = format.encode(kNaN) | (format.has_infinity ? payload : 0);
  const uint64_t number = format.encode(-0x1.a5p5);
  if (!result.other_reals.empty() || result.judged_by_check || !format.has_infinity) {
    return write_words<Word>(poison, result.reals.size(), [&](size_t i) {
      const bool is_plain = result.other_reals.empty() && result.reals[i].reach() < format.largest;
      return is_plain || !admission.admits(i, Ball(kNaN)) ? nan : number;
    });
  }
  vectorised([=, want = std::span(result.reals)] {
    write_words<Word>(poison, want.size(), [=](size_t i) {
      const uint64_t if_bound = std::isnan(want[i].value) ? number : nan;
      return want[i].is_unconstrained() ? number : if_bound;
    });
  });
}

}  // namespace

Bytes poison_for(const Result& result) {
  Bytes poison(result.count() * bytes_of(result.dtype));
  with_word_type(component_type(result.dtype),
                 [&]<class Word>(Word) { write_poison<Word>(result, poison.data()); });
  clear_spare_bits(result.dtype, poison);
  return poison;
}

}  // namespace opconform
