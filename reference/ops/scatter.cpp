#include <utility>

#include "reference/families/movement.hpp"
#include "reference/families/product.hpp"
#include "reference/families/row_wise.hpp"
#include "reference/families/ties.hpp"

namespace opconform::scatter_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kIndices = 1;
constexpr size_t kValues = 2;

enum class Reduce { none, add, mul, max, min };

Reduce reduce_of(const Call& call) {
  constexpr std::array<std::string_view, 5> kNames{"none", "add", "mul", "max", "min"};
  const auto* found = std::ranges::find(kNames, call.attributes.text("reduce"));
  require(found != kNames.end(), "reduce must be none, add, mul, max or min");
  return static_cast<Reduce>(found - kNames.begin());
}

OutputTypes put_type(const Call& call) {
  const Tensor& x = call.input(kX);
  const Tensor& indices = call.input(kIndices);
  const int64_t axis = call.attributes.integer("axis");
  reduce_of(call);
  require_same_dtype(x, call.input(kValues));
  require_indices(indices, AxisSplit(x.shape, axis).length);
  require(indices.rank() == x.rank(), "indices must have the rank of x");
  Shape shape = x.shape;
  if (!shape.empty()) shape[resolve_axis(axis, x.rank())] = AxisSplit(indices.shape, axis).length;
  require_shape(indices, shape, "indices");
  require_shape(call.input(kValues), shape, "values");
  return {x};
}

/// Calls visit(position, places, values) for each output element, with the input elements that
/// decide it, the old value first if it counts.
template <class Number, class Visit>
void for_each_target(const Call& call, Visit&& visit) {
  const Rows targets = rows_along_axis(call, call.input(kX).shape);
  const Rows updates = rows_along_axis(call, call.input(kIndices).shape);
  const std::vector<Integer>& indices = call.input(kIndices).integers;
  // The updates of each target are chained from its last one back.
  IndexMap last(call.input(kX).count(), kNowhere);
  IndexMap previous(indices.size());
  for (int64_t row = 0; row < updates.count(); ++row) {
    for (int64_t i = 0; i < updates.length(); ++i) {
      const int64_t update = updates.position(row, i);
      const int64_t index = resolve_index(indices[update], targets.length());
      previous[update] = std::exchange(last[targets.position(row, index)], update);
    }
  }
  const bool replaces = reduce_of(call) == Reduce::none;
  std::vector<Place> places;
  std::vector<Number> values;
  for (int64_t target = 0; target < std::ssize(last); ++target) {
    places.clear();
    for (int64_t update = last[target]; update != kNowhere; update = previous[update])
      places.emplace_back() = {kValues, update};
    if (places.empty() || !replaces) places.emplace_back() = {kX, target};
    std::ranges::reverse(places);
    values.clear();
    for (const Place& place : places)
      values.push_back(call.input(place.result).elements<Number>()[place.position]);
    visit(target, places, values);
  }
}

template <class Number>
Number combine(const std::vector<Number>& values, Reduce reduce) {
  if (reduce == Reduce::none || values.size() == 1) return values.back();
  if (reduce == Reduce::add) return sum_of(values).total();
  if (reduce == Reduce::mul) return product_of(values);
  return reduce == Reduce::max ? largest_of(values) : smallest_of(values);
}

void put(const Call& call, Answer& answer) {
  const Reduce reduce = reduce_of(call);
  Result& output = answer.results[0];
  with_number_type(output.dtype, [&]<class Number>(Number) {
    for_each_target<Number>(call, [&](int64_t i, const auto&, const std::vector<Number>& values) {
      output.elements<Number>()[i] = combine(values, reduce);
      for (size_t loser = 0; reduce == Reduce::none && loser + 1 < values.size(); ++loser) {
        output.also_accept(i, values[loser]);
      }
    });
  });
}

void put_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const Reduce reduce = reduce_of(call);
  for_each_target<Ball>(call, [&](int64_t i, const std::vector<Place>& places, const Row& values) {
    const Ball cotangent = upstream.cotangents[0].reals[i];
    if (reduce == Reduce::add) {
      for (const Place& place : places)
        gradients.results[place.result].reals[place.position] = cotangent;
    } else if (reduce == Reduce::mul) {
      const Row shares = product_gradient(values, upstream.outputs[0].reals[i], cotangent);
      for (size_t j = 0; j < values.size(); ++j)
        gradients.results[places[j].result].reals[places[j].position] = shares[j];
    } else if (reduce == Reduce::none) {
      share_among(places, cotangent, gradients);
    } else {
      share_among_tied(values, places, combine(values, reduce), cotangent, gradients);
    }
  });
}

IndependentParts put_parts(const Call& call, size_t input) {
  return row_parts(rows_along_axis(call, call.input(input).shape),
                   rows_along_axis(call, call.input(kX).shape));
}

OutputTypes scatter_nd_type(const Call& call) {
  const Tensor& x = call.input(kX);
  require_same_dtype(x, call.input(kValues));
  require_shape(call.input(kValues), addressed_shape(x.shape, call.input(kIndices)), "updates");
  return {x};
}

IndexMap targets_of(const Call& call) {
  return addressed_positions(call.input(kX).shape, call.input(kIndices));
}

void scatter_nd_add(const Call& call, Answer& answer) {
  const IndexMap targets = targets_of(call);
  with_number_type(call.input(kX).dtype, [&]<class Number>(Number) {
    std::vector<Sum<Number>> sums;
    sums.reserve(call.input(kX).count());
    for (const Number old : call.input(kX).elements<Number>()) sums.emplace_back().add(old);
    const std::vector<Number>& updates = call.input(kValues).elements<Number>();
    for (size_t i = 0; i < targets.size(); ++i) sums[targets[i]].add(updates[i]);
    std::ranges::transform(sums, answer.results[0].elements<Number>().begin(), &Sum<Number>::total);
  });
}

void scatter_nd_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const Row& cotangent = upstream.cotangents[0].reals;
  gradients.results[kX].reals = cotangent;
  std::ranges::transform(targets_of(call), gradients.results[kValues].reals.begin(),
                         [&](int64_t target) { return cotangent[target]; });
}

IndependentParts scatter_nd_parts(const Call& call, size_t input) {
  if (input == kIndices) return {};
  const Tensor& x = call.input(kX);
  const IndexMap each = identity_positions(x.shape);
  return {x.count(), input == kX ? each : targets_of(call), each};
}

const Definitions definitions{
    {.name = "put_along_axis",
     .infer = put_type,
     .forward = put,
     .backward = put_gradient,
     .parts = put_parts},
    {.name = "scatter_nd_add",
     .infer = scatter_nd_type,
     .forward = scatter_nd_add,
     .backward = scatter_nd_gradient,
     .parts = scatter_nd_parts},
};

}  // namespace
}  // namespace opconform::scatter_ops
