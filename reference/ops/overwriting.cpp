// Ops that give a copy of x in which the elements that a mask or indices name are changed.

#include <utility>

#include "reference/families/elementwise.hpp"
#include "reference/families/movement.hpp"
#include "reference/families/ties.hpp"

namespace opconform::overwriting_ops {
namespace {

constexpr size_t kX = 0;
constexpr size_t kMask = 1;
constexpr size_t kIndices = 1;
constexpr size_t kValues = 2;

OutputTypes masked_type(const Call& call) {
  const Tensor& x = call.input(kX);
  require(call.input(kMask).dtype == DType::boolean, "the mask must be bool");
  require_same_dtype(x, call.input(kValues));
  return {{x.dtype, broadcast(x.shape, call.input(kMask).shape)}};
}

Sources masked_sources(const Call& call, const Shape& output) {
  const Tensor& mask = call.input(kMask);
  const IndexMap in_mask = broadcast_positions(mask.shape, output);
  Sources sources = from_input(kX, broadcast_positions(call.input(kX).shape, output));
  int64_t taken = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (mask.integers[in_mask[i]].value != 0) sources[i] = {kValues, taken++};
  }
  require(taken <= call.input(kValues).count(), "source has fewer elements than the mask selects");
  return sources;
}

Shape slices_shape(const Call& call) {
  return addressed_shape(call.input(kX).shape, call.input(kIndices));
}

OutputTypes index_put_type(const Call& call) {
  require_same_dtype(call.input(kX), call.input(kValues));
  const Shape slices = slices_shape(call);
  require(broadcast(call.input(kValues).shape, slices) == slices,
          "values must broadcast to the slices that the indices name");
  return {call.input(kX)};
}

/// Update i sends the element `values[i]` of the values to the element `targets[i]` of x.
struct Updates {
  IndexMap targets;
  IndexMap values;

  explicit Updates(const Call& call)
      : targets(addressed_positions(call.input(kX).shape, call.input(kIndices))),
        values(broadcast_positions(call.input(kValues).shape, slices_shape(call))) {}

  /// Calls visit(target, values) for each target that is updated, with its values in order.
  template <class Visit>
  void for_each_target(int64_t count, Visit&& visit) const {
    IndexMap first(count, kNowhere);
    IndexMap next(targets.size());
    for (int64_t i = std::ssize(targets); i-- > 0;) next[i] = std::exchange(first[targets[i]], i);
    IndexMap landed;
    for (int64_t target = 0; target < count; ++target) {
      landed.clear();
      for (int64_t i = first[target]; i != kNowhere; i = next[i]) landed.push_back(values[i]);
      if (!landed.empty()) visit(target, landed);
    }
  }
};

bool broadcasts_values(const Call& call) {
  return call.input(kValues).count() != element_count(slices_shape(call));
}

void index_put(const Call& call, Answer& answer) {
  const bool accumulates = call.attributes.flag("accumulate");
  Result& output = answer.results[0];
  with_number_type(output.dtype, [&]<class Number>(Number) {
    const std::vector<Number>& values = call.input(kValues).elements<Number>();
    std::vector<Number>& y = output.elements<Number>() = call.input(kX).elements<Number>();
    Updates(call).for_each_target(output.count(), [&](int64_t target, const IndexMap& landed) {
      if (accumulates) {
        Sum<Number> sum;
        sum.add(y[target]);
        for (const int64_t value : landed) sum.add(values[value]);
        y[target] = sum.total();
        return;
      }
      y[target] = values[landed.back()];
      for (const int64_t loser : landed) {
        if (loser != landed.back()) output.also_accept(target, values[loser]);
      }
    });
  });
}

/// Colliding values share their target's cotangent.
void share_among_values(const Call& call, const std::vector<Ball>& cotangent, Answer& gradients) {
  // A broadcast value sums many shares, which leaves only the grand total to check.
  const bool broadcasts = broadcasts_values(call);
  std::vector<Sum<>> sums(broadcasts ? call.input(kValues).count() : 0);
  IndexMap shares(sums.size());
  SharedGradient shared;
  bool has_collision = false;
  std::vector<Place> rivals;
  Updates(call).for_each_target(std::ssize(cotangent), [&](int64_t target, const IndexMap& landed) {
    gradients.results[kX].reals[target] = 0;
    rivals.clear();
    for (const int64_t value : landed) rivals.push_back({kValues, value});
    if (!broadcasts) return share_among(rivals, cotangent[target], gradients);
    std::ranges::sort(rivals);
    rivals.erase(std::unique(rivals.begin(), rivals.end()), rivals.end());
    for (const Place& rival : rivals) {
      sums[rival.position].add(share_of(cotangent[target], rivals.size()));
      ++shares[rival.position];
    }
    shared.add_cotangent(cotangent[target]);
    has_collision |= rivals.size() > 1;
  });
  write_totals(sums, gradients.results[kValues].reals.data());
  if (!has_collision) return;
  for (int64_t value = 0; value < std::ssize(shares); ++value)
    shared.add_repeated_member({kValues, value}, shares[value]);
  shared.require_total(gradients);
}

void index_put_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const std::vector<Ball>& cotangent = upstream.cotangents[0].reals;
  gradients.results[kX].reals = cotangent;
  if (!call.attributes.flag("accumulate")) return share_among_values(call, cotangent, gradients);
  const Updates updates(call);
  std::vector<Ball> terms;
  for (const int64_t target : updates.targets) terms.push_back(cotangent[target]);
  scatter_add(terms, updates.values, gradients.results[kValues]);
}

IndependentParts index_put_parts(const Call& call, size_t input) {
  if (input == kIndices || (input == kValues && broadcasts_values(call))) return {};
  const Tensor& x = call.input(kX);
  const IndexMap each = identity_positions(x.shape);
  return {x.count(), input == kX ? each : Updates(call).targets, each};
}

const Definitions definitions{
    movement("masked_scatter", masked_type, masked_sources),
    {.name = "index_put",
     .infer = index_put_type,
     .forward = index_put,
     .backward = index_put_gradient,
     .parts = index_put_parts,
     .intermediates = [](const Call& call) { return element_count(slices_shape(call)); }},
};

}  // namespace
}  // namespace opconform::overwriting_ops
