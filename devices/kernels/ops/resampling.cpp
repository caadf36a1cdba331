// Average pooling and interpolation.
#include <cmath>
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/separable.hpp"

namespace opconform::kernels::resampling_ops {
namespace {

struct Unweighted {
  template <class T>
  OC_HOST_DEVICE T weight(int64_t /*place*/, int64_t /*tap*/) const {
    return 1;
  }
};

struct SlidingAverage : Unweighted, Window::Axis {
  bool counts_padding;

  // The part of a window that lies within the input and these margins.
  OC_HOST_DEVICE Span within(int64_t before, int64_t after, int64_t place) const {
    const int64_t first = start(place);
    const int64_t end = first + kernel;
    return {first < -before ? -before : first, end < input + after ? end : input + after};
  }
  OC_HOST_DEVICE Span taps(int64_t place) const { return within(0, 0, place); }
  OC_HOST_DEVICE Span readers(int64_t at) const { return outputs_over(at); }
  OC_HOST_DEVICE int64_t divisor(int64_t place) const {
    const Span counted = counts_padding ? within(padding, padding_end, place) : taps(place);
    return counted.end - counted.first;
  }
};

struct Extents {
  Divisor input, output;
};

struct AdaptiveAverage : Unweighted, Extents {
  OC_HOST_DEVICE Span taps(int64_t place) const {
    return {place * input / output, ((place + 1) * input + output - 1) / output};
  }
  OC_HOST_DEVICE Span readers(int64_t at) const {
    return {at * output / input, ((at + 1) * output + input - 1) / input};
  }
  OC_HOST_DEVICE int64_t divisor(int64_t place) const {
    return taps(place).end - taps(place).first;
  }
};

// The coordinate of a place is (place * step + offset) / denominator, which integers hold exactly.
struct Interpolation : Extents {
  Divisor step;
  int64_t offset;
  Divisor denominator;
  int64_t support;  // Taps on each side: 0 for nearest, 1 for linear and 2 for cubic.

  OC_HOST_DEVICE Span taps(int64_t place) const {
    const int64_t below = (place * step + offset + denominator) / denominator - 1;
    return {support == 0 ? below : below + 1 - support, below + 1 + support};
  }

  // The first place whose coordinate is at least this, or `output`.
  OC_HOST_DEVICE int64_t first_from(int64_t coordinate) const {
    const int64_t distance = coordinate * denominator - offset;
    const int64_t place = distance <= 0 ? 0 : (distance - 1) / step + 1;
    return place < output ? place : output;
  }

  OC_HOST_DEVICE Span readers(int64_t at) const {
    return {at == 0 ? 0 : first_from(at - support),
            at + 1 == input ? output : first_from(at + (support == 0 ? 1 : support))};
  }

  template <class T>
  OC_HOST_DEVICE T weight(int64_t place, int64_t tap) const {
    if (support == 0) return 1;
    const T distance = std::fabs(static_cast<T>(place * step + offset - tap * denominator)) /
                       static_cast<T>(denominator);
    if (support == 1) return 1 - distance;
    const T a = T(-0.75);
    return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                         : ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
  }

  OC_HOST_DEVICE int64_t divisor(int64_t /*place*/) const { return 1; }
};

template <int kRank>
Separable<SlidingAverage, kRank> average_pool(const Call& call) {
  const Window window = Window::of_pool(call, kRank);
  Separable<SlidingAverage, kRank> pool;
  for (int i = 0; i < kRank; ++i) {
    pool.axes[i] = {{}, window.axes[i], call.attribute("count_include_pad").flag()};
  }
  return pool;
}

Extents resized(const Call& call, size_t rank, int axis) {
  const Shape x = call.input(0).shape();
  const Shape size = call.attribute("size").integers();
  require(x.size() == rank + 2 && size.size() == rank && x[2 + axis] > 0 && size[axis] > 0,
          "cannot resize an input of shape ", x, " to ", size);
  return {Divisor(x[2 + axis]), Divisor(size[axis])};
}

template <int kRank>
Separable<AdaptiveAverage, kRank> adaptive_pool(const Call& call) {
  Separable<AdaptiveAverage, kRank> pool;
  for (int i = 0; i < kRank; ++i) pool.axes[i] = {{}, resized(call, kRank, i)};
  return pool;
}

Interpolation interpolation_along(const Call& call, int axis) {
  const std::string_view mode = call.attribute("mode").text();
  const bool align_corners = call.attribute("align_corners").flag();
  require(mode == "nearest" || mode == "bilinear" || mode == "bicubic", "mode is \"", mode,
          "\", not nearest, bilinear or bicubic");
  require(mode != "nearest" || !align_corners, "the nearest pixel has no corners to align");
  const Extents extents = resized(call, 2, axis);
  const auto [from, to] = extents;
  const int64_t support = mode == "bilinear" ? 1 : 2;
  if (mode == "nearest") return {extents, from, 0, to, 0};
  if (align_corners) return {extents, Divisor(from - 1), 0, Divisor(to > 1 ? to - 1 : 1), support};
  return {extents, Divisor(2 * from), from - to, Divisor(2 * to), support};
}

Separable<Interpolation, 2> interpolation(const Call& call) {
  return {{interpolation_along(call, 0), interpolation_along(call, 1)}};
}

template <auto kSeparable>
struct Resampling {
  template <class T>
  static void forward(const Job& job) {
    resample<T>(job, kSeparable(job.call));
  }

  template <class T>
  static void backward(const Job& job) {
    forward<T>(job);
  }
};

const Definitions definitions{
    define<Resampling<average_pool<2>>>("avg_pool2d"),
    define<Resampling<average_pool<3>>>("avg_pool3d"),
    define<Resampling<average_pool<2>>>("avg_pool2d.asymmetric"),
    define<Resampling<average_pool<3>>>("avg_pool3d.asymmetric"),
    define<Resampling<adaptive_pool<2>>>("adaptive_avg_pool2d"),
    define<Resampling<adaptive_pool<3>>>("adaptive_avg_pool3d"),
    define<Resampling<interpolation>>("interpolate"),
};

}  // namespace
}  // namespace opconform::kernels::resampling_ops
