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

}  // namespace

Bytes poison_for(const Result& result) {
  const size_t width = bytes_of(result.dtype);
  const Admission admission(result, false, {});
  Bytes poison(result.count() * width);
  const auto put = [&](size_t position, uint64_t bits) {
    std::memcpy(&poison[position * width], &bits, width);
  };
  for (size_t i = 0; i < result.integers.size(); ++i) put(i, integer_poison(result, admission, i));
  if (result.reals.empty()) return poison;

  // NaN with a payload that no arithmetic makes, or where NaN would be right, some number.
  const FloatFormat& format = format_of(result.dtype);
  const uint64_t nan =
      format.encode(kNaN) | (kPoisonBits & ((uint64_t{1} << (format.precision - 1)) - 1));
  const uint64_t number = format.encode(-0x1.a5p5);
  for (size_t i = 0; i < result.reals.size(); ++i) {
    const bool is_plain = result.reals[i].reach() < format.largest && result.other_reals.empty();
    put(i, is_plain || !admission.admits(i, Ball(kNaN)) ? nan : number);
  }
  return poison;
}

}  // namespace opconform
