#include "reference/families/movement.hpp"
#include "reference/families/row_wise.hpp"
#include "reference/families/ties.hpp"

namespace opconform {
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

/// For each output element, the input elements that decide it, the old value first if it counts.
std::vector<std::vector<Place>> contributors(const Call& call) {
  const Rows targets = rows_along_axis(call, call.input(kX).shape);
  const Rows updates = rows_along_axis(call, call.input(kIndices).shape);
  std::vector<std::vector<Place>> places(call.input(kX).count());
  for (int64_t i = 0; i < std::ssize(places); ++i) places[i] = {{kX, i}};
  const bool replaces = reduce_of(call) == Reduce::none;
  for (int64_t row = 0; row < updates.count(); ++row) {
    for (int64_t i = 0; i < updates.length(); ++i) {
      const int64_t update = updates.position(row, i);
      const int64_t index = resolve_index(call.input(kIndices).integers[update], targets.length());
      std::vector<Place>& target = places[targets.position(row, index)];
      if (replaces && target.front().result == kX) target.clear();
      target.push_back({kValues, update});
    }
  }
  return places;
}

template <class Number>
std::vector<Number> values_at(const std::vector<Place>& places, const Call& call) {
  std::vector<Number> values;
  values.reserve(places.size());
  for (const Place& place : places)
    values.push_back(call.input(place.result).elements<Number>()[place.position]);
  return values;
}

template <class Number>
Number combine(const std::vector<Number>& values, Reduce reduce) {
  if (reduce == Reduce::none || values.size() == 1) return values.back();
  if (reduce == Reduce::add) return sum_of(values).total();
  Product<Number> product;
  Number extreme = values.front();
  for (const Number& value : values) {
    product.multiply(value);
    extreme = reduce == Reduce::max ? max(extreme, value) : min(extreme, value);
  }
  return reduce == Reduce::mul ? product.total() : extreme;
}

void put(const Call& call, Answer& answer) {
  const Reduce reduce = reduce_of(call);
  const auto places = contributors(call);
  Result& output = answer.results[0];
  with_number_type(output.dtype, [&]<class Number>(Number) {
    for (size_t i = 0; i < places.size(); ++i) {
      const std::vector<Number> values = values_at<Number>(places[i], call);
      output.elements<Number>()[i] = combine(values, reduce);
      for (size_t loser = 0; reduce == Reduce::none && loser + 1 < values.size(); ++loser) {
        output.also_accept(i, values[loser]);
      }
    }
  });
}

/// For each factor, the cotangent times the others: multiplied out, or divided out of the stored
/// product. A kernel that divides does so for a lone factor too.
Row product_gradient(const Row& factors, Ball stored_product, Ball cotangent) {
  if (combine(factors, Reduce::mul).is_unconstrained())
    return Row(factors.size(), unconstrained(0));
  Row others(factors.size(), 1);
  Ball before = 1;
  Ball after = 1;
  for (size_t i = 0, j = factors.size() - 1; i < factors.size(); ++i, --j) {
    others[i] = others[i] * before;
    others[j] = others[j] * after;
    before = before * factors[i];
    after = after * factors[j];
  }
  for (size_t i = 0; i < factors.size(); ++i) {
    others[i] = cotangent * others[i];
    if (factors[i].value == 0) continue;
    others[i] = hull(others[i], hull(cotangent * (stored_product / factors[i]),
                                     cotangent * stored_product / factors[i]));
  }
  return others;
}

void put_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const Reduce reduce = reduce_of(call);
  const auto places = contributors(call);
  for (size_t i = 0; i < places.size(); ++i) {
    const Ball cotangent = upstream.cotangents[0].reals[i];
    const Row values = values_at<Ball>(places[i], call);
    if (reduce == Reduce::add || reduce == Reduce::mul) {
      const Row shares = reduce == Reduce::mul
                             ? product_gradient(values, upstream.outputs[0].reals[i], cotangent)
                             : Row(values.size(), cotangent);
      for (size_t j = 0; j < values.size(); ++j) {
        gradients.results[places[i][j].result].reals[places[i][j].position] = shares[j];
      }
      continue;
    }
    const Ball output = combine(values, reduce);
    std::vector<Place> winners;
    for (size_t j = 0; j < values.size(); ++j) {
      if (reduce == Reduce::none || ties_with(values[j], output)) winners.push_back(places[i][j]);
    }
    share_among(winners, cotangent, gradients);
  }
}

Lanes put_lanes(const Call& call, size_t input) {
  return row_lanes(rows_along_axis(call, call.input(input).shape),
                   rows_along_axis(call, call.input(kX).shape));
}

const Definitions definitions{
    {.name = "put_along_axis",
     .infer = put_type,
     .forward = put,
     .backward = put_gradient,
     .lanes = put_lanes},
};

}  // namespace
}  // namespace opconform
