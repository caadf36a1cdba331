#include "reference/families/rows.hpp"
#include "reference/families/ties.hpp"
#include "reference/families/window.hpp"

namespace opconform {
namespace {

Window window_of(const Call& call, size_t spatial_rank) {
  Window window(call, call.attributes.integers("kernel"), spatial_rank);
  window.ceil_mode = call.attributes.flag("ceil_mode");
  for (size_t axis = 0; axis < spatial_rank; ++axis) {
    require(2 * window.padding[axis] <= window.kernel[axis],
            "padding must be at most half the kernel");
    require(window.padding[axis] == 0 || window.dilation[axis] <= window.input[axis],
            "with this dilation a window could hold only padding");
  }
  return window;
}

Shape pooled_shape(const Call& call, size_t spatial_rank) {
  Shape shape = window_of(call, spatial_rank).output();
  shape.insert(shape.begin(), {call.input(0).shape[0], call.input(0).shape[1]});
  return shape;
}

/// The windows of a pool, without their padding, and the planes that they slide over.
struct Pool {
  Rows planes;
  std::vector<IndexMap> windows;
  size_t kernel_size;

  explicit Pool(const Call& call)
      : planes(Rows::from_axis(call.input(0).shape, 2)),
        windows(window_of(call, call.input(0).rank() - 2).taps()),
        kernel_size(windows.front().size()) {
    for (IndexMap& taps : windows) std::erase(taps, kPadding);
  }

  template <class Number>
  [[nodiscard]] Number largest(const std::vector<Number>& x, int64_t plane,
                               const IndexMap& taps) const {
    Number result = x[planes.position(plane, taps.front())];
    for (const int64_t tap : taps) result = max(result, x[planes.position(plane, tap)]);
    return result;
  }
};

void max_pool(const Call& call, Answer& answer) {
  const Pool pool(call);
  with_number_type(call.input(0).dtype, [&]<class Number>(Number) {
    auto output = answer.results[0].elements<Number>().begin();
    for (int64_t plane = 0; plane < pool.planes.count(); ++plane) {
      for (const IndexMap& taps : pool.windows) {
        Number largest = pool.largest(call.input(0).elements<Number>(), plane, taps);
        if constexpr (std::is_same_v<Number, Ball>) {
          // Padding may be the lowest finite value.
          if (taps.size() < pool.kernel_size && largest.value == -kInfinity)
            largest = unconstrained(largest.value);
        }
        *output++ = largest;
      }
    }
  });
}

void max_pool_gradient(const Call& call, const Upstream& upstream, Answer& gradients) {
  const Pool pool(call);
  const Row& x = call.input(0).reals;
  auto cotangent = upstream.cotangents[0].reals.begin();
  for (int64_t plane = 0; plane < pool.planes.count(); ++plane) {
    std::vector<Sum<>> sums(pool.planes.length());
    SharedGradient shared;
    bool any_tie = false;
    for (IndexMap winners : pool.windows) {
      const Ball largest = pool.largest(x, plane, winners);
      std::erase_if(winners, [&](int64_t tap) {
        return !ties_with(x[pool.planes.position(plane, tap)], largest);
      });
      for (const int64_t tap : winners) {
        sums[tap].add(share_of(*cotangent, winners.size()));
        shared.add_member({0, pool.planes.position(plane, tap)});
      }
      shared.add_cotangent(*cotangent++);
      any_tie |= winners.size() > 1;
    }
    for (int64_t i = 0; i < pool.planes.length(); ++i) {
      gradients.results[0].reals[pool.planes.position(plane, i)] = sums[i].total();
    }
    if (any_tie) shared.require_total(gradients);
  }
}

Op max_pooling(std::string name, size_t spatial_rank) {
  return {.name = std::move(name),
          .infer =
              [=](const Call& call) {
                return OutputTypes{{call.input(0).dtype, pooled_shape(call, spatial_rank)}};
              },
          .forward = max_pool,
          .backward = max_pool_gradient,
          .lanes =
              [=](const Call& call, size_t) {
                return row_lanes(Rows::from_axis(call.input(0).shape, 2),
                                 Rows::from_axis(pooled_shape(call, spatial_rank), 2));
              }};
}

const Definitions definitions{max_pooling("max_pool2d", 2)};

}  // namespace
}  // namespace opconform
