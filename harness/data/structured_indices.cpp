#include "harness/data/structured_indices.hpp"

#include <numeric>
#include <unordered_map>

#include "harness/case/dependent_inputs.hpp"

namespace opconform {
namespace {

/// Kernels work through groups in tiles of a multiple of this.
constexpr int64_t kUsualTile = 16;

/// Draws from 0 to extent - 1 with no repeats, as a shuffle does that stops early. Once all are
/// drawn, it starts again.
class Shuffle {
 public:
  Shuffle(int64_t extent, RandomKey key) : extent_(extent), key_(key) {}

  [[nodiscard]] bool is_spent() const { return drawn_ >= extent_; }

  int64_t next() {
    const int64_t first = drawn_ % extent_;
    if (first == 0) moved_.clear();
    const int64_t chosen = key_.with(drawn_++).between(first, extent_ - 1);
    const int64_t value = at(chosen);
    moved_[chosen] = at(first);
    return value;
  }

 private:
  [[nodiscard]] int64_t at(int64_t place) const {
    const auto found = moved_.find(place);
    return found == moved_.end() ? place : found->second;
  }

  int64_t extent_;
  RandomKey key_;
  int64_t drawn_ = 0;
  std::unordered_map<int64_t, int64_t> moved_;
};

class IndexMaker {
 public:
  IndexMaker(const IndexRule& rule, const CallCase& call, const Operand& operand, RandomKey key)
      : rule_(rule),
        call_(call),
        operand_(operand),
        count_(element_count(operand.shape)),
        extent_(index_extents(rule, call, operand.shape)[0]),
        page_(std::max<int64_t>(value_of(rule.page, call), 1)),
        key_(key) {}

  [[nodiscard]] Shape distinct() const {
    Shuffle places(extent_, key_.with("places"));
    const int64_t unused_in_eight = !rule_.unused || is("positive") ? 0 : is("few") ? 6 : 1;
    Shape values(count_);
    for (int64_t i = 0; i < count_; ++i) {
      if (is("constant")) {  // One run that ends at the last place, as in a prefill.
        values[i] = i < extent_ ? std::max<int64_t>(extent_ - count_, 0) + i : *rule_.unused;
      } else {
        const bool is_unused = places.is_spent() || key_.with(i).below(8) < unused_in_eight;
        values[i] = is_unused ? *rule_.unused : places.next();
      }
    }
    return values;
  }

  [[nodiscard]] Shape boundaries() const {
    const Shape sizes = group_sizes();
    Shape values(sizes.size() + 1);
    std::partial_sum(sizes.begin(), sizes.end(), values.begin() + 1);
    if (rule_.kind == IndexKind::starts) values.pop_back();
    if (rule_.kind == IndexKind::ends) values.erase(values.begin());
    return values;
  }

  /// One sequence is nearly as long as can be, so that a large call really is large.
  [[nodiscard]] Shape lengths(const Shape& least) const {
    Shape values(count_);
    for (int64_t i = 0; i < count_; ++i) {
      const RandomKey draw = key_.with(i);
      int64_t length = draw.between(0, extent_);
      if (draw.with("at a page's end").below(2) == 0)
        length = length / page_ * page_ + draw.with("beside it").between(-1, 1);
      if (i == key_.with("longest").below(count_))
        length = extent_ - draw.below(std::min(page_, extent_ / 2 + 1));
      if (is("constant")) length = extent_;
      if (is("few")) length = least[i] + draw.below(2);
      values[i] = std::min(std::max({length, least[i], int64_t{is("positive") ? 1 : 0}}), extent_);
    }
    return values;
  }

  /// With the pattern `few`, the sequences share their first pages, as with a common prompt.
  [[nodiscard]] Shape block_table(const Shape& lengths) const {
    Shuffle blocks(extent_, key_.with("blocks"));
    const int64_t columns = operand_.shape[1];
    Shape values(count_, rule_.unused.value_or(0));
    Shape shared;
    for (int64_t i = 0; i < count_; ++i) {
      const int64_t column = i % columns;
      if (column * page_ >= lengths[i / columns] || extent_ == 0) continue;
      if (is("few")) {
        if (column == std::ssize(shared)) shared.push_back(blocks.next());
        values[i] = shared[column];
      } else {
        values[i] = is("constant") ? i % extent_ : blocks.next();
      }
    }
    return values;
  }

 private:
  [[nodiscard]] bool is(std::string_view pattern) const {
    return operand_.values.pattern == pattern;
  }

  [[nodiscard]] int64_t cut(int64_t index, int64_t groups, int64_t total) const {
    if (is("constant")) return (index + 1) * total / groups;
    // Equal cuts make empty groups.
    const RandomKey draw =
        key_.with(key_.with(index).below(is("few") || is("positive") ? 2 : 2 * groups)).with("cut");
    const int64_t place = draw.between(0, total);
    const bool is_at_tile = total > kUsualTile && draw.with("tile").below(3) == 0;
    return is_at_tile ? place / kUsualTile * kUsualTile : place;
  }

  /// With the pattern `positive`, most groups have one element, as in decoding beside a prefill.
  [[nodiscard]] Shape group_sizes() const {
    const int64_t groups = group_count(rule_, operand_);
    if (groups == 0) return {};
    const int64_t least = is("positive") && extent_ >= groups ? 1 : 0;
    Shape sizes(groups, extent_ - least * groups);
    for (int64_t i = 0; i + 1 < groups; ++i) sizes[i] = cut(i, groups, sizes.back());
    std::ranges::sort(sizes);
    std::adjacent_difference(sizes.begin(), sizes.end(), sizes.begin());
    for (int64_t& size : sizes) size += least;
    const int64_t longest = rule_.longest ? value_of(*rule_.longest, call_) : extent_;
    // What a group cannot hold goes on to the next, and from the last one round to the first.
    for (int64_t i = 0, excess = 0; i < groups || excess > 0; ++i) {
      int64_t& size = sizes[i % groups];
      excess += size;
      size = std::min(excess, longest);
      excess -= size;
    }
    return sizes;
  }

  const IndexRule& rule_;
  const CallCase& call_;
  const Operand& operand_;
  int64_t count_;
  int64_t extent_;
  int64_t page_;
  RandomKey key_;
};

Shape whole_numbers(const Tensor& tensor) {
  Shape numbers(tensor.count());
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = tensor.integers[i].value;
  return numbers;
}

/// Literal boundaries may hold anything, so the arithmetic wraps.
Shape sizes_between(const IndexRule& rule, const CallCase& call, const Tensor& boundaries) {
  std::vector<Integer> all = boundaries.integers;
  if (rule.kind == IndexKind::starts) all.emplace_back(index_extents(rule, call, {})[0]);
  if (rule.kind == IndexKind::ends) all.insert(all.begin(), 0);
  Shape sizes;
  for (size_t i = 1; i < all.size(); ++i) sizes.push_back((all[i] + all[i - 1] * -1).value);
  return sizes;
}

}  // namespace

Tensor make_structured_indices(const Spec& spec, const CallCase& call, size_t input,
                               const std::optional<Tensor>& other, RandomKey key) {
  const IndexRule& rule = spec.inputs[input].index;
  Tensor made = Tensor::zeros(*call.inputs[input]);
  if (is_float(made.dtype) || (other && is_float(other->dtype)) || why_inputs_clash(spec, call))
    return made;
  const IndexMaker maker(rule, call, *call.inputs[input], key);
  const auto least_lengths = [&] {
    return other ? sizes_between(spec.inputs[*rule.depends_on].index, call, *other)
                 : Shape(made.count(), rule.least);
  };
  const Shape values = rule.has_groups()                  ? maker.boundaries()
                       : rule.kind == IndexKind::distinct ? maker.distinct()
                       : rule.kind == IndexKind::lengths  ? maker.lengths(least_lengths())
                                                         : maker.block_table(whole_numbers(*other));
  std::ranges::copy(values, made.integers.begin());
  return made;
}

void poison_unowned_slots(const Spec& spec, const CallCase& description, Call& call) {
  for (size_t input = 0; input < spec.inputs.size(); ++input) {
    const std::optional<size_t> paged_by = spec.inputs[input].paged_by;
    if (!paged_by || !call.has(input) || description.inputs[input]->values.pattern == "data")
      continue;
    Tensor& cache = *call.inputs[input];
    const Tensor& table = call.input(*paged_by);
    const Tensor& lengths = call.input(*spec.inputs[*paged_by].index.depends_on);
    if (cache.rank() < 2 || cache.count() == 0 || is_float(table.dtype) ||
        is_float(lengths.dtype) || why_inputs_clash(spec, description))
      continue;
    const int64_t page = cache.shape[1];
    Shape owned(cache.shape[0]);  // How many slots of each block are.
    for (int64_t i = 0; i < table.count(); ++i) {
      const int64_t block = table.integers[i].value;
      const int64_t length = std::max<int64_t>(lengths.integers[i / table.shape[1]].value, 0);
      if (block >= 0 && block < std::ssize(owned))
        owned[block] = std::clamp(length - i % table.shape[1] * page, owned[block], page);
    }
    const int64_t width = cache.count() / cache.shape[0] / page;
    for (int64_t block = 0; block < std::ssize(owned); ++block) {
      const int64_t first = (block * page + owned[block]) * width;
      const int64_t count = (page - owned[block]) * width;
      if (is_float(cache.dtype)) std::fill_n(cache.reals.begin() + first, count, kNaN);
      if (!is_float(cache.dtype))
        std::fill_n(cache.integers.begin() + first, count, highest_integer(cache.dtype));
    }
  }
}

}  // namespace opconform
