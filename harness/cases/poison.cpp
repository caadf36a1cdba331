#include "harness/cases/poison.hpp"

#include <cstring>

#include "reference/admission.hpp"

namespace opconform {
namespace {

/// Flipped in an integer. Not all bits, as the complement is a common wrong answer: 0 for -1.
constexpr uint64_t kPoisonBits = 0xa5a5a5a5a5a5a5a5;
constexpr int kMostTries = 256;

uint64_t integer_poison(const Result& result, const Admission& admission, int64_t position) {
  uint64_t bits = result.integers[position].value ^ kPoisonBits;
  for (int tries = 0; tries < kMostTries && !result.other_integers.empty(); ++tries) {
    if (!admission.admits(position, Integer(wrap(static_cast<int64_t>(bits), result.dtype)))) break;
    ++bits;
  }
  return bits;
}

template <class Word>
void write_poison(const Result& result, uint8_t* poison) {
  const Admission admission(result, false, {});
  const auto put = [&](size_t position, uint64_t bits) {
    std::memcpy(poison + position * sizeof(Word), &bits, sizeof(Word));
  };
  for (size_t i = 0, count = result.integers.size(); i < count; ++i)
    put(i, integer_poison(result, admission, i));
  if (result.reals.empty()) return;

  // NaN with a payload that no arithmetic makes, or where NaN would be right, some number.
  const FloatFormat& format = format_of(result.dtype);
  const uint64_t nan =
      format.encode(kNaN) | (kPoisonBits & ((uint64_t{1} << (format.precision - 1)) - 1));
  const uint64_t number = format.encode(-0x1.a5p5);
  const double plain_below = result.other_reals.empty() ? format.largest : 0;
  size_t i = 0;
  for (const Ball want : result.reals) {
    put(i, want.reach() < plain_below || !admission.admits(i, Ball(kNaN)) ? nan : number);
    ++i;
  }
}

}  // namespace

Bytes poison_for(const Result& result) {
  Bytes poison(result.count() * bytes_of(result.dtype));
  with_word_type(result.dtype,
                 [&]<class Word>(Word) { write_poison<Word>(result, poison.data()); });
  return poison;
}

}  // namespace opconform
