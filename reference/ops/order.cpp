#include <fmt/format.h>

#include "reference/families/ranking.hpp"
#include "reference/families/row_wise.hpp"

namespace opconform::order_ops {
namespace {

/// An op that sorts each row, and gives its first values, their indices, or both.
struct Sorting {
  /// The attribute that turns the order round.
  const char* descending;
  /// The shape of the outputs.
  Shape (*shape)(const Call&);
  std::optional<size_t> values;
  std::optional<size_t> indices;

  [[nodiscard]] Rows kept_rows(const Call& call) const {
    return rows_along_axis(call, shape(call));
  }
};

Shape whole_rows(const Call& call) {
  resolve_axis(call.attributes.integer("axis"), call.input(0).rank());
  return call.input(0).shape;
}

Shape first_k(const Call& call) {
  Shape shape = call.input(0).shape;
  const size_t axis = resolve_axis(call.attributes.integer("axis"), shape.size());
  const int64_t k = call.attributes.integer("k");
  if (shape.empty()) {
    require(k == 1, "k must be 1 for a 0-D input");
  } else {
    require(k >= 0 && k <= shape[axis], "k must be between 0 and the extent of the axis");
    shape[axis] = k;
  }
  return shape;
}

/// Ties may come in any order: indices must be in range, be distinct and select the right values.
template <class Number>
Check indices_select(size_t result, const std::vector<Number>& x, const Rows& rows,
                     const std::vector<Number>& values, const Rows& kept) {
  return {.run = [=](const CaseResults& results) {
    std::vector<Violation> violations;
    std::vector<bool> used;
    for (int64_t row = 0; row < rows.count(); ++row) {
      used.assign(rows.length(), false);
      for (int64_t i = 0; i < kept.length(); ++i) {
        const Place place{result, kept.position(row, i)};
        const int64_t index = results.own[result].integers[place.position].value;
        const char* fault = index < 0 || index >= rows.length() ? "is out of range"
                            : used[index]                       ? "is repeated"
                            : !ties_with(x[rows.position(row, index)], values[place.position])
                                ? "selects a value of another rank"
                                : nullptr;
        if (fault != nullptr) {
          violations.push_back({place, fmt::format("got index {}, which {}", index, fault)});
        } else {
          used[index] = true;
        }
      }
    }
    return CheckResult{std::move(violations)};
  }};
}

template <class Number>
void sort_rows(const Sorting& sorting, const Call& call, Answer& answer) {
  const std::vector<Number>& x = call.input(0).elements<Number>();
  const Rows rows = rows_along_axis(call, call.input(0).shape);
  const Rows kept = sorting.kept_rows(call);
  std::vector<Number> values(kept.count() * kept.length());
  std::vector<Integer> indices(values.size());
  Ranking<Number> ranking(call.attributes.flag(sorting.descending));
  std::vector<Number> elements;
  for (int64_t row = 0; row < rows.count(); ++row) {
    ranking.rank(rows.read(x, row, elements));
    for (int64_t i = 0; i < kept.length(); ++i) {
      values[kept.position(row, i)] = ranking.value(i);
      indices[kept.position(row, i)] = ranking.position(i);
    }
  }
  if (sorting.indices) {
    answer.results[*sorting.indices].integers = std::move(indices);
    answer.results[*sorting.indices].judged_by_check = true;
    answer.checks.push_back(indices_select(*sorting.indices, x, rows, values, kept));
  }
  if (sorting.values) answer.results[*sorting.values].elements<Number>() = std::move(values);
}

// A device that runs its own forward may have ranked ties otherwise, so each member of a run of
// equal values may get any of that run's cotangents.
void unsort(const Sorting& sorting, const Call& call, const Tensor& cotangent, Answer& gradients) {
  const Rows rows = rows_along_axis(call, call.input(0).shape);
  const Rows kept = sorting.kept_rows(call);
  Ranking<Ball> ranking(call.attributes.flag(sorting.descending));
  Row x;
  Row cotangents;
  for (int64_t row = 0; row < rows.count(); ++row) {
    ranking.rank(rows.read(call.input(0).reals, row, x));
    kept.read(cotangent.reals, row, cotangents).resize(rows.length());
    for (int64_t first = 0, end = 0; first < kept.length(); first = end) {
      end = ranking.end_of_ties(first);
      if (end == first + 1) {
        gradients.results[0].reals[rows.position(row, ranking.position(first))] = cotangents[first];
        continue;
      }
      const auto run = std::span(cotangents).subspan(first, end - first);
      const Ball any =
          between(std::ranges::min(run, {}, &Ball::low), std::ranges::max(run, {}, &Ball::high));
      SharedGradient shared;
      for (int64_t i = first; i < end; ++i) {
        const int64_t position = rows.position(row, ranking.position(i));
        gradients.results[0].reals[position] = any;
        shared.add_member({0, position});
        shared.add_cotangent(cotangents[i]);
      }
      shared.require_total(gradients);
    }
  }
}

Op sorting_op(std::string name, const Sorting& sorting) {
  Op op{.name = std::move(name)};
  op.infer = [sorting](const Call& call) {
    OutputTypes types;
    if (sorting.values) types.push_back({call.input(0).dtype, sorting.shape(call)});
    if (sorting.indices) types.push_back({DType::int64, sorting.shape(call)});
    return types;
  };
  op.forward = [sorting](const Call& call, Answer& answer) {
    with_number_type(call.input(0).dtype,
                     [&]<class Number>(Number) { sort_rows<Number>(sorting, call, answer); });
  };
  op.parts = [sorting](const Call& call, size_t) {
    return row_parts(rows_along_axis(call, call.input(0).shape), sorting.kept_rows(call));
  };
  if (!sorting.values) return op;
  op.backward = [sorting](const Call& call, const Upstream& upstream, Answer& gradients) {
    unsort(sorting, call, upstream.cotangents[0], gradients);
  };
  return op;
}

const Definitions definitions{
    sorting_op("sort", {.descending = "descending", .shape = whole_rows, .values = 0}),
    sorting_op("sort.indices",
               {.descending = "descending", .shape = whole_rows, .values = 0, .indices = 1}),
    sorting_op("argsort", {.descending = "descending", .shape = whole_rows, .indices = 0}),
    sorting_op("topk", {.descending = "largest", .shape = first_k, .values = 0, .indices = 1}),
};

}  // namespace
}  // namespace opconform::order_ops
