#include "harness/judge/copies.hpp"

#include <cstring>

#include <utility>
#include "reference/admission.hpp"

namespace opconform {
namespace {

/// The lowest and the highest copy of each element of one result.
template <class Word>
class ExtremeCopies {
 public:
  ExtremeCopies(const Result& want, const Expansion& expansion, bool signed_zeros)
      : want_(want),
        expansion_(expansion),
        admission_(want, signed_zeros, {}),
        lowest_(want.count()),
        highest_(want.count()) {}

  void read(const Bytes& whole) {
    const int64_t length = expansion_.shape.back();
    const size_t last = expansion_.shape.size() - 1;
    const size_t row_bytes = length * sizeof(Word);
    // Most devices give the same bits for the same row, which then need not be read again.
    std::vector<const uint8_t*> last_read(want_.count() / want_.shape.back());
    expansion_.for_each_row(want_.shape, [&](int64_t row, int64_t small_row) {
      const uint8_t* bytes = &whole[row * row_bytes];
      if (last_read[small_row] != nullptr &&
          std::memcmp(last_read[small_row], bytes, row_bytes) == 0)
        return;
      last_read[small_row] = bytes;
      for (int64_t i = 0; i < length; ++i) {
        Word bits;
        std::memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
        add(small_row * want_.shape.back() + expansion_.source(last, i), {bits, row * length + i});
      }
    });
  }

  [[nodiscard]] ReturnedTensor lowest() const { return tensor_of(lowest_); }
  [[nodiscard]] ReturnedTensor highest() const { return tensor_of(highest_); }

 private:
  struct Copy {
    Word bits = 0;
    int64_t origin = -1;
  };

  void add(int64_t position, Copy copy) {
    Copy& low = lowest_[position];
    Copy& high = highest_[position];
    if (low.origin < 0) low = high = copy;
    if (copy.bits == low.bits || copy.bits == high.bits) return;
    if (rank(position, copy, -1) > rank(position, low, -1)) low = copy;
    if (rank(position, copy, 1) > rank(position, high, 1)) high = copy;
  }

  /// Wrong copies rank first, and then those furthest in this direction. NaN counts as lowest.
  [[nodiscard]] std::tuple<bool, int, double> rank(int64_t position, Copy copy,
                                                   int direction) const {
    if (!is_float(want_.dtype)) {
      const Integer x = wrap(static_cast<int64_t>(copy.bits), want_.dtype);
      return {!admission_.admits(position, x), 0, direction * static_cast<double>(x.value)};
    }
    const double x = format_of(want_.dtype).decode(copy.bits);
    return {!admission_.admits(position, Ball(x)), std::isnan(x) ? -direction : 0,
            std::isnan(x) ? 0 : direction * x};
  }

  [[nodiscard]] ReturnedTensor tensor_of(const std::vector<Copy>& copies) const {
    ReturnedTensor tensor{{.dtype = want_.dtype, .shape = want_.shape},
                          Bytes(copies.size() * sizeof(Word)),
                          expansion_.shape,
                          IndexMap(copies.size())};
    for (size_t i = 0; i < copies.size(); ++i) {
      std::memcpy(&tensor.data[i * sizeof(Word)], &copies[i].bits, sizeof(Word));
      tensor.origins[i] = copies[i].origin;
    }
    return tensor;
  }

  const Result& want_;
  const Expansion& expansion_;
  Admission admission_;
  std::vector<Copy> lowest_;
  std::vector<Copy> highest_;
};

}  // namespace

void keep_extreme_copies(const Subject& subject, const PreparedCall& prepared,
                         CallOutcome& outcome) {
  const bool signed_zeros =
      subject.spec->op->signed_zeros && subject.direction == Direction::forward;
  std::vector<std::optional<ReturnedTensor>> highest(outcome.results.size());
  bool copies_differ = false;
  for (size_t i = 0; i < std::min(outcome.results.size(), prepared.poison.size()); ++i) {
    std::optional<ReturnedTensor>& result = outcome.results[i];
    if (!result || !prepared.poison[i]) continue;
    const Result& want = prepared.answer.results[i];
    const Expansion& expansion = prepared.repetition->of_result(subject.direction, i);
    const auto whole = std::make_shared<const Bytes>(std::exchange(result->data, {}));
    if (result->type.dtype != want.dtype || result->type.shape != expansion.shape ||
        std::ssize(*whole) != element_count(expansion.shape) * bytes_of(want.dtype))
      continue;
    with_word_type(want.dtype, [&]<class Word>(Word) {
      ExtremeCopies<Word> copies(want, expansion, signed_zeros);
      if (!whole->empty()) copies.read(*whole);
      result = copies.lowest();
      highest[i] = copies.highest();
      result->whole_data = whole;
    });
    copies_differ |= highest[i]->data != result->data;
  }
  if (!copies_differ) return;
  for (size_t i = 0; i < highest.size(); ++i) {
    if (!highest[i]) highest[i] = outcome.results[i];
  }
  outcome.highest_copies = std::move(highest);
}

}  // namespace opconform
