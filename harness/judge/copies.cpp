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
        whole_shape_(expansion.shape),
        numbers_(as_numbers(want).shape),
        expansion_(expansion.of_numbers(want.dtype)),
        admission_(want, signed_zeros, {}),
        lowest_(number_count(want)),
        highest_(number_count(want)) {}

  void read(const Bytes& whole) {
    const int64_t length = expansion_.shape.back();
    const size_t last = expansion_.shape.size() - 1;
    const size_t row_bytes = length * sizeof(Word);
    // Most devices give the same bits for the same row, which then need not be read again.
    std::vector<const uint8_t*> last_read(number_count(want_) / numbers_.back());
    expansion_.for_each_row(numbers_, [&](int64_t row, int64_t small_row) {
      const uint8_t* bytes = &whole[row * row_bytes];
      if (last_read[small_row] != nullptr &&
          std::memcmp(last_read[small_row], bytes, row_bytes) == 0)
        return;
      last_read[small_row] = bytes;
      for (int64_t i = 0; i < length; ++i) {
        Word bits;
        std::memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
        add(small_row * numbers_.back() + expansion_.source(last, i), {bits, row * length + i});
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
                          whole_shape_,
                          IndexMap(copies.size())};
    for (size_t i = 0; i < copies.size(); ++i) {
      std::memcpy(&tensor.data[i * sizeof(Word)], &copies[i].bits, sizeof(Word));
      tensor.origins[i] = copies[i].origin;
    }
    return tensor;
  }

  const Result& want_;
  const Shape& whole_shape_;
  /// These two count the components of a complex result.
  Shape numbers_;
  Expansion expansion_;
  Admission admission_;
  std::vector<Copy> lowest_;
  std::vector<Copy> highest_;
};

/// Replaces each result by its lowest copies, which `read(index, result, signed_zeros)` does. That
/// returns the highest, or nothing if the result is not of the right type.
template <class Read>
void keep_extremes(const Subject& subject, const PreparedCall& prepared, CallOutcome& outcome,
                   Read&& read) {
  const bool signed_zeros =
      subject.spec->op->signed_zeros && subject.direction == Direction::forward;
  std::vector<std::optional<ReturnedTensor>> highest(outcome.results.size());
  bool copies_differ = false;
  for (size_t i = 0; i < std::min(outcome.results.size(), prepared.poison.size()); ++i) {
    std::optional<ReturnedTensor>& result = outcome.results[i];
    if (!result || !prepared.poison[i]) continue;
    highest[i] = read(i, *result, signed_zeros);
    copies_differ |= highest[i] && highest[i]->data != result->data;
  }
  if (!copies_differ) return;
  for (size_t i = 0; i < highest.size(); ++i) {
    if (!highest[i]) highest[i] = outcome.results[i];
  }
  outcome.highest_copies = std::move(highest);
}

/// The lowest and the highest copies in `whole`.
std::pair<ReturnedTensor, ReturnedTensor> extremes_in(const Bytes& whole, const Result& want,
                                                      const Expansion& expansion,
                                                      bool signed_zeros) {
  std::pair<ReturnedTensor, ReturnedTensor> extremes;
  with_word_type(component_type(want.dtype), [&]<class Word>(Word) {
    ExtremeCopies<Word> copies(want, expansion, signed_zeros);
    if (!whole.empty()) copies.read(whole);
    extremes = {copies.lowest(), copies.highest()};
  });
  return extremes;
}

}  // namespace

void keep_extreme_copies(const Subject& subject, const PreparedCall& prepared,
                         CallOutcome& outcome) {
  const auto read = [&](size_t i, ReturnedTensor& result,
                        bool signed_zeros) -> std::optional<ReturnedTensor> {
    const Result& want = prepared.answer.results[i];
    const Expansion& expansion = prepared.repetition->of_result(subject.direction, i);
    const auto whole = std::make_shared<const Bytes>(std::exchange(result.data, {}));
    if (result.type.dtype != want.dtype || result.type.shape != expansion.shape ||
        std::ssize(*whole) != element_count(expansion.shape) * bytes_of(want.dtype))
      return std::nullopt;
    auto [lowest, highest] = extremes_in(*whole, want, expansion, signed_zeros);
    result = std::move(lowest);
    result.whole_data = whole;
    return std::move(highest);
  };
  keep_extremes(subject, prepared, outcome, read);
}

void keep_extremes_of_stack(const Subject& subject, const PreparedCall& prepared,
                            CallOutcome& outcome) {
  const auto read = [&](size_t i, ReturnedTensor& result,
                        bool signed_zeros) -> std::optional<ReturnedTensor> {
    const Result& want = prepared.answer.results[i];
    const int64_t bytes = want.count() * bytes_of(want.dtype);
    if (result.type.dtype != want.dtype || result.type.shape != want.shape ||
        std::ssize(result.data) <= bytes || std::ssize(result.data) % bytes != 0)
      return std::nullopt;
    Expansion expansion{want.shape, std::vector<std::vector<int32_t>>(want.shape.size())};
    expansion.shape[0] *= std::ssize(result.data) / bytes;
    for (int64_t row = 0; row < expansion.shape[0]; ++row)
      expansion.sources[0].push_back(static_cast<int32_t>(row % want.shape[0]));
    auto [lowest, highest] = extremes_in(result.data, want, expansion, signed_zeros);
    // The worker does not say which copy an element came from.
    result.data = std::move(lowest.data);
    return ReturnedTensor{result.type, std::move(highest.data)};
  };
  keep_extremes(subject, prepared, outcome, read);
}

}  // namespace opconform
