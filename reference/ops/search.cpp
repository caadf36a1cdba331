// Ops that look values up in sorted data.

#include "reference/families/ranking.hpp"
#include "reference/families/rows.hpp"
#include "reference/families/slice_axes.hpp"

namespace opconform::search_ops {
namespace {

constexpr size_t kSorted = 0;
constexpr size_t kSought = 1;

OutputTypes searchsorted_type(const Call& call) {
  const Tensor& sorted = call.input(kSorted);
  const Tensor& sought = call.input(kSought);
  require_same_dtype(sorted, sought);
  require(sorted.rank() > 0, "sorted cannot be 0-D");
  const bool same_rows =
      sorted.rank() == sought.rank() &&
      std::equal(sorted.shape.begin(), sorted.shape.end() - 1, sought.shape.begin());
  require(sorted.rank() == 1 || same_rows, "sorted and values may differ only in the last extent");
  return {{DType::int64, sought.shape}};
}

template <class Number>
void search_rows(const Call& call, Result& found) {
  const Rows rows = Rows::along_axis(call.input(kSorted).shape, -1);
  const std::vector<Number>& sought = call.input(kSought).elements<Number>();
  const bool right = call.attributes.flag("right");
  Ranking<Number> ranking(false);
  std::vector<Number> sorted;
  for (int64_t row = 0; row < rows.count(); ++row) {
    ranking.rank(rows.read(call.input(kSorted).elements<Number>(), row, sorted));
    const int64_t per_row = std::ssize(sought) / rows.count();
    for (int64_t i = row * per_row; i < (row + 1) * per_row; ++i) {
      const auto is_before = [&](Number x) {
        return right ? !precedes(sought[i], x) : precedes(x, sought[i]);
      };
      found.integers[i] = std::ranges::partition_point(sorted, is_before) - sorted.begin();
      const auto [fewest, most] = ranking.count_before(sought[i], right);
      for (int64_t other = fewest; other <= most && fewest < most; ++other)
        found.also_accept(i, Integer(other));
    }
  }
}

void searchsorted(const Call& call, Answer& answer) {
  with_number_type(call.input(kSorted).dtype,
                   [&]<class Number>(Number) { search_rows<Number>(call, answer.results[0]); });
}

IndependentParts searchsorted_parts(const Call& call, size_t input) {
  if (input == kSorted) return {};
  const Tensor& sought = call.input(kSought);
  const IndexMap each = identity_positions(sought.shape);
  return {sought.count(), each, each};
}

OutputTypes isin_type(const Call& call) {
  require_same_dtype(call.input(0), call.input(1));
  return {{DType::boolean, call.input(0).shape}};
}

void isin(const Call& call, Answer& answer) {
  const bool inverts = call.attributes.flag("invert");
  Result& found = answer.results[0];
  with_number_type(call.input(0).dtype, [&]<class Number>(Number) {
    const std::vector<Number>& x = call.input(0).elements<Number>();
    Ranking<Number> members(false);
    members.rank(call.input(1).elements<Number>());
    for (int64_t i = 0; i < std::ssize(x); ++i) {
      const auto below = members.count_before(x[i], false);
      const auto up_to = members.count_before(x[i], true);
      // NaN sorts with NaN, but equals nothing.
      const bool is_number = !std::isnan(lower_end(x[i]).value);
      const bool must_match = is_number && up_to.first > below.second;
      const bool may_match = is_number && up_to.second > below.first;
      found.integers[i] = must_match != inverts ? 1 : 0;
      if (may_match != must_match) found.also_accept(i, Integer(may_match != inverts ? 1 : 0));
    }
  });
}

IndependentParts isin_parts(const Call& call, size_t input) {
  if (input != 0) return {};
  const IndexMap each = identity_positions(call.input(0).shape);
  return {call.input(0).count(), each, each};
}

std::vector<SliceAxis> isin_axes(const Call& call) {
  std::vector<SliceAxis> axes;
  for (size_t axis = 0; axis < call.input(0).rank(); ++axis)
    axes.push_back(axis_of_first_input(call, axis));
  return axes;
}

constexpr size_t kValues = 0;
constexpr size_t kInverse = 1;
constexpr size_t kCounts = 2;

OutputTypes unique_types(const Call& call) {
  const Tensor& x = call.input(0);
  return {{x.dtype, {kDataDependent}}, {DType::int64, x.shape}, {DType::int64, {kDataDependent}}};
}

void unique(const Call& call, Answer& answer) {
  with_number_type(call.input(0).dtype, [&]<class Number>(Number) {
    const std::vector<Number>& x = call.input(0).elements<Number>();
    Ranking<Number> ranking(false);
    ranking.rank(x);
    std::vector<Number>& values = answer.results[kValues].elements<Number>();
    std::vector<Integer>& counts = answer.results[kCounts].integers;
    for (int64_t rank = 0; rank < std::ssize(x); ++rank) {
      if (values.empty() || values.back().value != ranking.value(rank).value) {
        values.push_back(ranking.value(rank));
        counts.emplace_back();
      }
      ++counts.back().value;
      answer.results[kInverse].integers[ranking.position(rank)] = std::ssize(values) - 1;
    }
    answer.results[kValues].shape = answer.results[kCounts].shape = {std::ssize(values)};
  });
}

void unique_gradient(const Call&, const Upstream& upstream, Answer& gradients) {
  const Row& cotangent = upstream.cotangents[kValues].reals;
  const std::vector<Integer>& inverse = upstream.outputs[kInverse].integers;
  std::vector<std::vector<Place>> copies(cotangent.size());
  for (int64_t i = 0; i < std::ssize(inverse); ++i) copies[inverse[i].value].push_back({0, i});
  for (size_t i = 0; i < copies.size(); ++i) share_among(copies[i], cotangent[i], gradients);
}

const Definitions definitions{
    {.name = "searchsorted",
     .infer = searchsorted_type,
     .forward = searchsorted,
     .parts = searchsorted_parts},
    {.name = "isin",
     .infer = isin_type,
     .forward = isin,
     .parts = isin_parts,
     .slice_axes = isin_axes},
    {.name = "unique", .infer = unique_types, .forward = unique, .backward = unique_gradient},
};

}  // namespace
}  // namespace opconform::search_ops
