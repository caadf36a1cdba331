#include <utility>

#include "reference/families/slice_axes.hpp"
#include "reference/families/ties.hpp"
#include "reference/families/window.hpp"

namespace opconform::pooling_ops {
namespace {

/// The input elements that one output element pools. `plane` and `first` count from the start of
/// its PlaneGroup.
struct Patch {
  int64_t output;
  int64_t plane;
  int64_t first;                  ///< The position at which the plane starts.
  std::span<const int64_t> taps;  ///< Within the plane, without padding.
  int64_t with_padding;           ///< The number of taps, had they included it.
};

/// Planes that are worked on together.
struct PlaneGroup {
  int64_t first_plane;
  int64_t planes;
  int64_t area;  ///< Of each input plane.

  [[nodiscard]] int64_t first() const { return first_plane * area; }
  [[nodiscard]] int64_t size() const { return planes * area; }
};

/// The windows of a pool, over every plane.
struct Pool {
  Shape input;
  Shape output;
  int64_t kernel_size;  ///< For adaptive windows, at most this.
  std::function<void(const PlaceVisitor&)> for_each_place;

  /// Each group has enough planes to be worth finding the windows for, and fits the cache if it
  /// can.
  [[nodiscard]] std::vector<PlaneGroup> groups() const {
    const int64_t planes = input[0] * input[1];
    const int64_t area = element_count(std::span(input).subspan(2));
    const int64_t most = std::max<int64_t>(4096 / area, 16);
    std::vector<PlaneGroup> all;
    for (int64_t first = 0; first < planes; first += most)
      all.push_back({first, std::min(most, planes - first), area});
    return all;
  }

  template <class Visit>
  void for_each_patch(const PlaneGroup& group, Visit&& visit) const {
    const int64_t outputs = element_count(std::span(output).subspan(2));
    IndexMap inside;
    for_each_place([&](int64_t place, const IndexMap& taps) {
      size_t count = 0;
      inside.resize(std::max(inside.size(), taps.size()));
      for (const int64_t tap : taps) {
        inside[count] = tap;
        count += tap == kPadding ? 0 : 1;
      }
      for (int64_t plane = 0; plane < group.planes; ++plane) {
        visit(Patch{(group.first_plane + plane) * outputs + place,
                    plane,
                    plane * group.area,
                    {inside.data(), count},
                    std::ssize(taps)});
      }
    });
  }
};

template <size_t kSpatialRank>
Pool sliding(const Call& call) {
  Window window(call, call.attributes.integers("kernel"), kSpatialRank,
                call.attributes.flag("ceil_mode") ? Window::Kind::ceil : Window::Kind::floor);
  for (size_t axis = 0; axis < kSpatialRank; ++axis) {
    require(2 * std::max(window.padding[axis], window.padding_end[axis]) <= window.kernel[axis],
            "padding must be at most half the kernel");
    require(window.padding[axis] == 0 || window.dilation[axis] <= window.input[axis],
            "with this dilation a window could hold only padding");
  }
  const Shape& input = call.input(0).shape;
  Shape output = window.output;
  output.insert(output.begin(), {input[0], input[1]});
  return {
      input, std::move(output), element_count(window.kernel),
      [window = std::move(window)](const PlaceVisitor& visit) { window.for_each_place(visit); }};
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
Number largest_in(const Patch& patch, const Number* x) {
  Number largest = x[patch.first + patch.taps.front()];
  for (const int64_t tap : patch.taps) largest = max(largest, x[patch.first + tap]);
  return largest;
}

void maximum(const Pool& pool, const PlaneGroup& group, const Call& call, Tensor& y) {
  const Tensor& x = call.input(0);
  pool.for_each_patch(group, [&](const Patch& patch) {
    if (!is_float(x.dtype)) {
      y.integers[patch.output] = largest_in(patch, &x.integers[group.first()]);
      return;
    }
    const Ball largest = largest_in(patch, &x.reals[group.first()]);
    // Padding may be the lowest finite value.
    const bool padding_may_win =
        std::ssize(patch.taps) < pool.kernel_size && largest.value == -kInfinity;
    y.reals[patch.output] = padding_may_win ? unconstrained(largest.value) : largest;
  });
}

void maximum_gradient(const Pool& pool, const PlaneGroup& group, const Call& call, const Tensor& g,
                      Answer& gradients) {
  const Ball* x = &call.input(0).reals[group.first()];
  std::vector<Sum<>> sums(group.size());
  std::vector<SharedGradient> shared(group.planes);
  std::vector<bool> has_tie(group.planes);
  IndexMap wins(group.size());
  IndexMap winners;
  pool.for_each_patch(group, [&](const Patch& patch) {
    const Ball largest = largest_in(patch, x);
    winners.clear();
    for (const int64_t tap : patch.taps) {
      if (ties_with(x[patch.first + tap], largest)) winners.push_back(patch.first + tap);
    }
    const Ball share = share_of(g.reals[patch.output], winners.size());
    for (const int64_t winner : winners) {
      sums[winner].add(share);
      ++wins[winner];
    }
    shared[patch.plane].add_cotangent(g.reals[patch.output]);
    if (winners.size() > 1) has_tie[patch.plane] = true;
  });
  write_totals(sums, &gradients.results[0].reals[group.first()]);
  for (int64_t plane = 0; plane < group.planes; ++plane) {
    if (!has_tie[plane]) continue;
    for (int64_t i = plane * group.area; i < (plane + 1) * group.area; ++i) {
      if (wins[i] > 0) shared[plane].add_repeated_member({0, group.first() + i}, wins[i]);
    }
    shared[plane].require_total(gradients);
  }
}

bool counts_padding(const Call& call) {
  return call.attributes.find("count_include_pad") != nullptr &&
         call.attributes.flag("count_include_pad");
}

void average(const Pool& pool, const PlaneGroup& group, const Call& call, Tensor& y) {
  const Ball* x = &call.input(0).reals[group.first()];
  const bool padded = counts_padding(call);
  pool.for_each_patch(group, [&](const Patch& patch) {
    Sum<> sum;
    for (const int64_t tap : patch.taps) sum.add(x[patch.first + tap]);
    y.reals[patch.output] = sum.mean(padded ? patch.with_padding : std::ssize(patch.taps));
  });
}

void average_gradient(const Pool& pool, const PlaneGroup& group, const Call& call, const Tensor& g,
                      Answer& gradients) {
  std::vector<Sum<>> sums(group.size());
  const bool padded = counts_padding(call);
  pool.for_each_patch(group, [&](const Patch& patch) {
    const int64_t divisor = padded ? patch.with_padding : std::ssize(patch.taps);
    const Ball share = g.reals[patch.output] / constant(static_cast<double>(divisor));
    for (const int64_t tap : patch.taps) sums[patch.first + tap].add(share);
  });
  write_totals(sums, &gradients.results[0].reals[group.first()]);
}

struct Formula {
  decltype(&average) value;
  decltype(&average_gradient) gradient;
  bool takes_integers;
};

constexpr Formula kMaximum{maximum, maximum_gradient, true};
constexpr Formula kAverage{average, average_gradient, false};

Op pooling(std::string name, Pool (*pool)(const Call&), Formula formula) {
  Op op{.name = std::move(name)};
  op.infer = [=](const Call& call) {
    return OutputTypes{{call.input(0).dtype, pool(call).output}};
  };
  op.forward = [=](const Call& call, Answer& answer) {
    const Pool windows = pool(call);
    require(is_float(call.input(0).dtype) || formula.takes_integers, "the input must be a float");
    for (const PlaneGroup& group : windows.groups())
      formula.value(windows, group, call, answer.results[0]);
  };
  op.backward = [=](const Call& call, const Upstream& upstream, Answer& gradients) {
    const Pool windows = pool(call);
    for (const PlaneGroup& group : windows.groups())
      formula.gradient(windows, group, call, upstream.cotangents[0], gradients);
  };
  op.parts = [=](const Call& call, size_t) { return plane_parts(call, pool(call).output); };
  op.work = [=](const Call& call) {
    const Pool windows = pool(call);
    return saturating_product(element_count(windows.output), windows.kernel_size);
  };
  op.intermediates = op.work;
  op.slice_axes = [](const Call& call) {
    return std::vector{axis_of_first_input(call, 0), axis_of_first_input(call, 1)};
  };
  return op;
}

/// Any of the taps that tie for the maximum is right. Where padding may win, anything is.
template <class Number>
void locate_maxima(const Pool& pool, const PlaneGroup& group, const Call& call, Answer& answer) {
  const Number* x = &call.input(0).elements<Number>()[group.first()];
  const std::vector<Ball>& maxima = answer.results[0].reals;
  Result& indices = answer.results[1];
  pool.for_each_patch(group, [&](const Patch& patch) {
    const Number largest = largest_in(patch, x);
    bool is_first = true;
    for (const int64_t tap : patch.taps) {
      if (!ties_with(x[patch.first + tap], largest)) continue;
      if (std::exchange(is_first, false)) {
        indices.integers[patch.output] = tap;
      } else {
        indices.also_accept(patch.output, Integer(tap));
      }
    }
    if (!maxima.empty() && maxima[patch.output].is_unconstrained())
      indices.free_integers.insert(patch.output);
  });
}

Op max_pool_with_indices(std::string name, Pool (*pool)(const Call&)) {
  Op op = pooling(std::move(name), pool, kMaximum);
  op.infer = [=](const Call& call) {
    const Shape output = pool(call).output;
    return OutputTypes{{call.input(0).dtype, output}, {DType::int64, output}};
  };
  op.forward = [=, maxima = op.forward](const Call& call, Answer& answer) {
    maxima(call, answer);
    const Pool windows = pool(call);
    with_number_type(call.input(0).dtype, [&]<class Number>(Number) {
      for (const PlaneGroup& group : windows.groups())
        locate_maxima<Number>(windows, group, call, answer);
    });
  };
  op.slice_axes = nullptr;
  return op;
}

const Definitions definitions{
    pooling("max_pool2d", sliding<2>, kMaximum),
    pooling("max_pool3d", sliding<3>, kMaximum),
    max_pool_with_indices("max_pool2d.indices", sliding<2>),
    max_pool_with_indices("max_pool3d.indices", sliding<3>),
    pooling("avg_pool2d", sliding<2>, kAverage),
    pooling("avg_pool3d", sliding<3>, kAverage),
    pooling("adaptive_avg_pool2d", adaptive, kAverage),
    pooling("adaptive_avg_pool3d", adaptive, kAverage),
};

}  // namespace
}  // namespace opconform::pooling_ops
