// The maxima of sliding windows. Averages are in resampling.cpp.
#include <type_traits>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/steps/transfer.hpp"
#include "devices/kernels/window.hpp"

namespace opconform::kernels::pooling_ops {
namespace {

constexpr DTypes kPooled = kFloats | DTypes{OC_INT8, OC_UINT8};

template <class T>
struct Maximum {
  int64_t position = -1;
  T value = 0;
};

// Searches the inputs in these spans, from kAxis on; `outer` is the position before that axis.
template <int kAxis, int kRank, class T>
OC_HOST_DEVICE Maximum<T> search(const Elements<T>& x, const Window& window, const Span* spans,
                                 int64_t outer, Maximum<T> best) {
  if constexpr (kAxis == kRank) {
    const T value = x[outer];
    return best.position < 0 || exceeds(value, best.value) ? Maximum<T>{outer, value} : best;
  } else {
    const Window::Axis& axis = window.axes[kAxis];
    for (int64_t at = spans[kAxis].first; at < spans[kAxis].end; at += axis.dilation) {
      best = search<kAxis + 1, kRank>(x, window, spans, outer * axis.input + at, best);
    }
    return best;
  }
}

// The first maximum for an output position; at -1 if a dilated window misses the input altogether.
template <int kRank, class T>
OC_HOST_DEVICE Maximum<T> find_maximum(const Elements<T>& x, const Window& window, int64_t output) {
  Span spans[kRank];
  for (int i = kRank - 1; i >= 0; --i) {
    spans[i] = window.axes[i].inputs_under(output % window.axes[i].output);
    output = output / window.axes[i].output;
  }
  return search<0, kRank>(x, window, spans, output, Maximum<T>{});
}

template <class T, int kRank>
void take_maxima(const Job& job, const Window& window) {
  const Array input = job.input(0);
  const Elements<T> x(widened(job.engine, input));
  const T lowest =
      std::is_integral_v<T> ? static_cast<T>(integer_range(input.dtype).lowest) : lowest_value<T>();
  map(job.engine, job.result(window.output_shape(input.shape[0], input.shape[1])),
      [=] OC_HOST_DEVICE(int64_t i) {
        const Maximum<T> maximum = find_maximum<kRank>(x, window, i);
        return maximum.position < 0 ? lowest : maximum.value;
      });
  if (!has_extension(job.call, ".indices")) return;
  map(job.engine, job.result(1, OC_INT64, window.output_shape(input.shape[0], input.shape[1])),
      [=] OC_HOST_DEVICE(int64_t i) {
        const int64_t position = find_maximum<kRank>(x, window, i).position;
        return position < 0 ? position : position % window.inputs;
      });
}

template <class T, int kRank>
void route_to_maxima(const Job& job, const Window& window) {
  const Array cotangent = job.cotangent();
  const Array winners = job.scratch<int64_t>(cotangent.shape);
  const Elements<T> x(widened(job.engine, job.input(0)));
  map(job.engine, winners,
      [=] OC_HOST_DEVICE(int64_t i) { return find_maximum<kRank>(x, window, i).position; });

  const Elements<int64_t> winner(winners);
  const Elements<T> g(cotangent);
  const Divisor width = window.axes[kRank - 1].input;
  const auto windows_over = [=] OC_HOST_DEVICE(int64_t row) {
    return window.windows_over_row<kRank>(row);
  };
  const auto value_at = [=] OC_HOST_DEVICE(const Window::CoveringWindows<kRank>& covering,
                                           int64_t column) {
    const int64_t plane = covering.plane * window.outputs;
    const int64_t own = covering.row * width + column;
    T total = 0;
    window.for_each_target(covering, column, [&](int64_t target, int64_t /*tap*/) {
      if (winner[plane + target] == own) total += g[plane + target];
    });
    return total;
  };
  map(job.engine, job.gradient(0), by_rows(width, windows_over, value_at));
}

template <int kSpatialRank>
struct MaxPool {
  template <class T>
  static void forward(const Job& job) {
    take_maxima<T, kSpatialRank>(job, Window::of_pool(job.call, kSpatialRank));
  }

  template <class T>
  static void backward(const Job& job) {
    route_to_maxima<T, kSpatialRank>(job, Window::of_pool(job.call, kSpatialRank));
  }
};

const Definitions definitions{
    define<MaxPool<2>, kPooled>("max_pool2d", kExact),
    define<MaxPool<3>, kPooled>("max_pool3d", kExact),
    define<MaxPool<2>, kPooled>("max_pool2d.asymmetric", kExact),
    define<MaxPool<3>, kPooled>("max_pool3d.asymmetric", kExact),
    define<MaxPool<2>, kPooled>("max_pool2d.indices", kExact),
    define<MaxPool<3>, kPooled>("max_pool3d.indices", kExact),
};

}  // namespace
}  // namespace opconform::kernels::pooling_ops
