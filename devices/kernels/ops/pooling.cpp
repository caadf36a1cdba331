// The maxima of sliding windows. Averages are in resampling.cpp.
#include <type_traits>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/window.hpp"

namespace opconform::kernels {
namespace {

constexpr DTypes kPooled = kFloats | DTypes{OC_INT8, OC_UINT8};

// The input position of the first maximum for an output position; -1 if a dilated window misses
// the input altogether.
template <class T>
OC_HOST_DEVICE int64_t find_maximum(const Elements<T>& x, const Window& window, int64_t output) {
  const int64_t plane = output / window.outputs * window.inputs;
  int64_t winner = -1;
  T best = 0;
  const auto& [outer, middle, inner] = window.axes;
  const int64_t place = output % window.outputs;
  const int64_t first[3] = {outer.start(place / inner.output / middle.output),
                            middle.start(place / inner.output % middle.output),
                            inner.start(place % inner.output)};
  for (int64_t a = first[0]; a < first[0] + outer.span() && a < outer.input; a += outer.dilation) {
    for (int64_t b = first[1]; b < first[1] + middle.span() && b < middle.input;
         b += middle.dilation) {
      for (int64_t c = first[2]; c < first[2] + inner.span() && c < inner.input;
           c += inner.dilation) {
        if (a < 0 || b < 0 || c < 0) continue;
        const int64_t source = plane + (a * middle.input + b) * inner.input + c;
        const T value = x[source];
        if (winner >= 0 && !exceeds(value, best)) continue;
        best = value;
        winner = source;
      }
    }
  }
  return winner;
}

template <class T>
void take_maxima(const Job& job, const Window& window) {
  const Array input = job.input(0);
  const Elements<T> x(input);
  const T lowest = std::is_integral_v<T> ? (input.dtype == OC_INT8 ? INT8_MIN : 0) : bottom<T>();
  map(job.engine, job.result(window.output_shape(input.shape[0], input.shape[1])),
      [=] OC_HOST_DEVICE(int64_t i) {
        const int64_t winner = find_maximum(x, window, i);
        return winner < 0 ? lowest : x[winner];
      });
}

template <class T>
void route_to_maxima(const Job& job, const Window& window) {
  const Array cotangent = job.cotangent();
  const Array winners = job.scratch<int64_t>(cotangent.shape);
  const Elements<T> x(job.input(0));
  map(job.engine, winners, [=] OC_HOST_DEVICE(int64_t i) { return find_maximum(x, window, i); });

  const Elements<int64_t> winner(winners);
  const Elements<T> g(cotangent);
  map(job.engine, job.gradient(0), [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t plane = i / window.inputs * window.outputs;
    T total = 0;
    window.for_each_target(i % window.inputs, [&](int64_t target, int64_t /*tap*/) {
      if (winner[plane + target] == i) total += g[plane + target];
    });
    return total;
  });
}

template <int kSpatialRank>
struct MaxPool {
  template <class T>
  static void forward(const Job& job) {
    take_maxima<T>(job, Window::of_pool(job.call, kSpatialRank));
  }

  template <class T>
  static void backward(const Job& job) {
    route_to_maxima<T>(job, Window::of_pool(job.call, kSpatialRank));
  }
};

const Definitions definitions{
    define<MaxPool<2>, kPooled>("max_pool2d", kExact),
    define<MaxPool<3>, kPooled>("max_pool3d", kExact),
};

}  // namespace
}  // namespace opconform::kernels
