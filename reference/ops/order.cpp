#include <fmt/format.h>

#include <numeric>

#include "reference/families/row_wise.hpp"
#include "reference/families/ties.hpp"

namespace opconform {
namespace {

constexpr size_t kValues = 0;
constexpr size_t kIndices = 1;

OutputTypes topk_types(const Call& call) {
  const Tensor& x = call.input(0);
  const size_t axis = resolve_axis(call.attributes.integer("axis"), x.rank());
  const int64_t k = call.attributes.integer("k");
  Shape shape = x.shape;
  if (shape.empty()) {
    require(k == 1, "k must be 1 for a 0-D input");
  } else {
    require(k >= 0 && k <= shape[axis], "k must be between 0 and the extent of the axis");
    shape[axis] = k;
  }
  return {{x.dtype, shape}, {DType::int64, shape}};
}

template <class Number>
IndexMap ranking(const std::vector<Number>& x, bool descending) {
  IndexMap order(x.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
    return descending ? precedes(x[b], x[a]) : precedes(x[a], x[b]);
  });
  return order;
}

/// Ties may come in any order: indices must be in range, be distinct and select the right values.
template <class Number>
Rule indices_select(const std::vector<Number>& x, const Rows& rows,
                    const std::vector<Number>& values, const Rows& kept) {
  return {.check = [=](const std::vector<Tensor>& actual, std::vector<Violation>& violations) {
    for (int64_t row = 0; row < rows.count(); ++row) {
      std::vector<bool> used(rows.length());
      for (int64_t i = 0; i < kept.length(); ++i) {
        const Place place{kIndices, kept.position(row, i)};
        const int64_t index = actual[kIndices].integers[place.position].value;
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
  }};
}

void topk(const Call& call, Answer& answer) {
  const Rows rows = rows_along_axis(call, call.input(0).shape);
  const Rows kept = rows_along_axis(call, answer.results[kValues].shape);
  with_number_type(call.input(0).dtype, [&]<class Number>(Number) {
    const std::vector<Number>& x = call.input(0).elements<Number>();
    std::vector<Number>& values = answer.results[kValues].elements<Number>();
    for (int64_t row = 0; row < rows.count(); ++row) {
      const IndexMap order = ranking(rows.read(x, row), call.attributes.flag("largest"));
      for (int64_t i = 0; i < kept.length(); ++i) {
        values[kept.position(row, i)] = x[rows.position(row, order[i])];
        answer.results[kIndices].integers[kept.position(row, i)] = order[i];
      }
    }
    answer.results[kIndices].judged_by_rule = true;
    answer.rules.push_back(indices_select(x, rows, values, kept));
  });
}

// A device that runs its own forward may have ranked ties otherwise, so each member of a run of
// equal values may get any of that run's cotangents.
void topk_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const Rows rows = rows_along_axis(call, call.input(0).shape);
  const Rows kept = rows_along_axis(call, upstream.cotangents[kValues].shape);
  for (int64_t row = 0; row < rows.count(); ++row) {
    const Row x = rows.read(call.input(0).reals, row);
    Row cotangents = kept.read(upstream.cotangents[kValues].reals, row);
    cotangents.resize(x.size());
    const IndexMap order = ranking(x, call.attributes.flag("largest"));
    for (int64_t first = 0, end = 0; first < kept.length(); first = end) {
      while (end < rows.length() && ties_with(x[order[end]], x[order[first]])) ++end;
      const auto [least, most] =
          std::ranges::minmax(std::span(cotangents).subspan(first, end - first), {}, &Ball::value);
      SharedGradient shared;
      for (int64_t i = first; i < end; ++i) {
        gradients.results[0].reals[rows.position(row, order[i])] = between(least, most);
        shared.add_member({0, rows.position(row, order[i])});
        shared.add_cotangent(cotangents[i]);
      }
      if (end - first > 1) shared.require_total(gradients);
    }
  }
}

Lanes topk_lanes(const Call& call, size_t) {
  return row_lanes(rows_along_axis(call, call.input(0).shape),
                   rows_along_axis(call, topk_types(call)[kValues].shape));
}

const Definitions definitions{
    {.name = "topk",
     .infer = topk_types,
     .forward = topk,
     .backward = topk_gradient,
     .lanes = topk_lanes},
};

}  // namespace
}  // namespace opconform
