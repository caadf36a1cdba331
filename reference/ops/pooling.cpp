#include "reference/families/ties.hpp"
#include "reference/families/window.hpp"

namespace opconform {
namespace {

/// The input elements that one output element pools.
struct Patch {
  int64_t output;
  int64_t plane;
  int64_t first;         ///< The position at which the plane starts.
  const IndexMap& taps;  ///< Within the plane, without padding.
  int64_t with_padding;  ///< The number of taps, had they included it.
};

/// The windows of a pool, over every plane.
struct Pool {
  Shape input;
  Shape output;
  int64_t kernel_size;  ///< For adaptive windows, at most this.
  std::function<void(const PlaceVisitor&)> for_each_place;

  template <class Visit>
  void for_each_patch(Visit&& visit) const {
    const int64_t planes = input[0] * input[1];
    if (planes == 0) return;
    const int64_t inputs = element_count(input) / planes;
    const int64_t outputs = element_count(output) / planes;
    IndexMap inside;
    for_each_place([&](int64_t place, const IndexMap& taps) {
      inside = taps;
      std::erase(inside, kPadding);
      for (int64_t plane = 0; plane < planes; ++plane)
        visit(Patch{plane * outputs + place, plane, plane * inputs, inside, std::ssize(taps)});
    });
  }
};

template <size_t kSpatialRank>
Pool sliding(const Call& call) {
  const Window window(call, call.attributes.integers("kernel"), kSpatialRank,
                      call.attributes.flag("ceil_mode") ? Window::Kind::ceil : Window::Kind::floor);
  for (size_t axis = 0; axis < kSpatialRank; ++axis) {
    require(2 * window.padding[axis] <= window.kernel[axis],
            "padding must be at most half the kernel");
    require(window.padding[axis] == 0 || window.dilation[axis] <= window.input[axis],
            "with this dilation a window could hold only padding");
  }
  const Shape& input = call.input(0).shape;
  Shape output = window.output;
  output.insert(output.begin(), {input[0], input[1]});
  return {input, output, element_count(window.kernel),
          [window](const PlaceVisitor& visit) { window.for_each_place(visit); }};
}

Pool adaptive(const Call& call) {
  const Shape output = resized_shape(call);
  const Shape to = call.attributes.integers("size");
  const Shape from = spatial_extents(call, to.size());
  const auto along = [=](size_t axis, int64_t place, IndexMap& coordinates) {
    for (int64_t at = place * from[axis] / to[axis]; at * to[axis] < (place + 1) * from[axis]; ++at)
      coordinates.push_back(at);
  };
  int64_t largest = 1;
  for (size_t axis = 0; axis < to.size(); ++axis)
    largest *= std::min(from[axis] / to[axis] + 2, from[axis]);
  return {call.input(0).shape, output, largest,
          [=](const PlaceVisitor& visit) { for_each_place(from, to, along, visit); }};
}

template <class Number>
Number largest_in(const Patch& patch, const std::vector<Number>& x) {
  Number largest = x[patch.first + patch.taps.front()];
  for (const int64_t tap : patch.taps) largest = max(largest, x[patch.first + tap]);
  return largest;
}

void maximum(const Pool& pool, const Call& call, Tensor& y) {
  const Tensor& x = call.input(0);
  pool.for_each_patch([&](const Patch& patch) {
    if (!is_float(x.dtype)) {
      y.integers[patch.output] = largest_in(patch, x.integers);
      return;
    }
    const Ball largest = largest_in(patch, x.reals);
    // Padding may be the lowest finite value.
    const bool padding_may_win =
        std::ssize(patch.taps) < pool.kernel_size && largest.value == -kInfinity;
    y.reals[patch.output] = padding_may_win ? unconstrained(largest.value) : largest;
  });
}

void maximum_gradient(const Pool& pool, const Call& call, const Tensor& g, Answer& gradients) {
  const std::vector<Ball>& x = call.input(0).reals;
  std::vector<Sum<>> sums(x.size());
  std::vector<SharedGradient> shared(pool.input[0] * pool.input[1]);
  std::vector<bool> has_tie(shared.size());
  IndexMap winners;
  pool.for_each_patch([&](const Patch& patch) {
    const Ball largest = largest_in(patch, x);
    winners.clear();
    for (const int64_t tap : patch.taps) {
      if (ties_with(x[patch.first + tap], largest)) winners.push_back(patch.first + tap);
    }
    for (const int64_t winner : winners) {
      sums[winner].add(share_of(g.reals[patch.output], winners.size()));
      shared[patch.plane].add_member({0, winner});
    }
    shared[patch.plane].add_cotangent(g.reals[patch.output]);
    if (winners.size() > 1) has_tie[patch.plane] = true;
  });
  std::ranges::transform(sums, gradients.results[0].reals.begin(), &Sum<>::total);
  for (size_t plane = 0; plane < shared.size(); ++plane) {
    if (has_tie[plane]) shared[plane].require_total(gradients);
  }
}

bool counts_padding(const Call& call) {
  return call.attributes.find("count_include_pad") != nullptr &&
         call.attributes.flag("count_include_pad");
}

void average(const Pool& pool, const Call& call, Tensor& y) {
  const Tensor& x = call.input(0);
  require(is_float(x.dtype), "the input must be a float");
  const bool padded = counts_padding(call);
  pool.for_each_patch([&](const Patch& patch) {
    Sum<> sum;
    for (const int64_t tap : patch.taps) sum.add(x.reals[patch.first + tap]);
    y.reals[patch.output] = sum.mean(padded ? patch.with_padding : std::ssize(patch.taps));
  });
}

void average_gradient(const Pool& pool, const Call& call, const Tensor& g, Answer& gradients) {
  std::vector<Sum<>> sums(call.input(0).count());
  const bool padded = counts_padding(call);
  pool.for_each_patch([&](const Patch& patch) {
    const int64_t divisor = padded ? patch.with_padding : std::ssize(patch.taps);
    const Ball share = g.reals[patch.output] / constant(static_cast<double>(divisor));
    for (const int64_t tap : patch.taps) sums[patch.first + tap].add(share);
  });
  std::ranges::transform(sums, gradients.results[0].reals.begin(), &Sum<>::total);
}

Op pooling(std::string name, Pool (*pool)(const Call&), decltype(&average) value,
           decltype(&average_gradient) gradient) {
  Op op{.name = std::move(name)};
  op.infer = [=](const Call& call) {
    return OutputTypes{{call.input(0).dtype, pool(call).output}};
  };
  op.forward = [=](const Call& call, Answer& answer) {
    value(pool(call), call, answer.results[0]);
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& gradients) {
    gradient(pool(call), call, upstream.cotangents[0], gradients);
  };
  op.lanes = [=](const Call& call, size_t) { return plane_lanes(call, pool(call).output); };
  op.work = [=](const Call& call) {
    const Pool windows = pool(call);
    return element_count(windows.output) * windows.kernel_size;
  };
  return op;
}

const Definitions definitions{
    pooling("max_pool2d", sliding<2>, maximum, maximum_gradient),
    pooling("max_pool3d", sliding<3>, maximum, maximum_gradient),
    pooling("avg_pool2d", sliding<2>, average, average_gradient),
    pooling("avg_pool3d", sliding<3>, average, average_gradient),
    pooling("adaptive_avg_pool2d", adaptive, average, average_gradient),
};

}  // namespace
}  // namespace opconform
