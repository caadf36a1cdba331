// The short depthwise convolution of state-space models, which continues from a state.
#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/steps/plain_arrays.hpp"

namespace opconform::kernels::causal_conv1d_ops {
namespace {

enum Input : size_t { kX, kWeight, kBias, kState };

// A row is one channel of one sequence. Its samples are those of the state, and then those of x.
template <class T>
struct Samples {
  int64_t channels, length, past;
  bool silu;
  const T *x, *weight, *bias, *state;

  Samples(const Job& job, const Shape& shape)
      : channels(shape[1]),
        length(shape[2]),
        past(shape_of_rank(job, kWeight, 2)[1] - 1),
        silu(job.attribute("silu").flag()) {
    require(past >= 0, "the window is empty");
    x = plain<T>(plain_input(job, kX, shape));
    weight = plain<T>(plain_input(job, kWeight, {channels, past + 1}));
    bias = plain<T>(plain_input(job, kBias, {channels}, kMayBeAbsent));
    state = plain<T>(plain_input(job, kState, {shape[0], channels, past}, kMayBeAbsent));
  }

  OC_HOST_DEVICE T at(int64_t row, int64_t sample) const {
    return sample < past ? state[row * past + sample] : x[row * length + sample - past];
  }
  OC_HOST_DEVICE const T* window(int64_t row) const { return weight + row % channels * (past + 1); }

  OC_HOST_DEVICE T convolved(int64_t position) const {
    const int64_t row = position / length;
    const T* taps = window(row);
    T total = bias[row % channels];
    for (int64_t i = 0; i <= past; ++i) total += taps[i] * at(row, position - row * length + i);
    return total;
  }
};

// The gradient of `count` samples of each row, from `first` on.
template <class T>
struct SampleGradient {
  Samples<T> samples;
  const T *g, *of_final;
  int64_t first, count;

  OC_HOST_DEVICE T operator()(int64_t position) const {
    const int64_t row = position / count;
    const int64_t sample = first + position % count;
    const int64_t length = samples.length;
    const T* taps = samples.window(row);
    T total = sample < length ? 0 : of_final[row * samples.past + sample - length];
    for (int64_t i = sample < length ? 0 : sample - length + 1; i <= samples.past && i <= sample;
         ++i)
      total += taps[i] * g[row * length + sample - i];
    return total;
  }
};

struct CausalConv1d {
  template <class T>
  static void forward(const Job& job) {
    const Shape shape = shape_of_rank(job, kX, 3);
    const Samples<T> samples(job, shape);
    map(job.engine, job.result(shape), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const T y = samples.convolved(i);
      return samples.silu ? Silu().value(y) : y;
    });
    map(job.engine, job.result(1, job.call.dtype(), {shape[0], shape[1], samples.past}),
        [=] OC_HOST_DEVICE(int64_t i) -> T {
          return samples.at(i / samples.past, samples.length + i % samples.past);
        });
  }

  template <class T>
  static void backward(const Job& job) {
    const Shape shape = shape_of_rank(job, kX, 3);
    const Samples<T> samples(job, shape);
    const T* of_out = plain_cotangent<T>(job, 0);
    const T* of_final = plain_cotangent<T>(job, 1);
    const Array of_sums = job.scratch<T>(shape);
    map(job.engine, of_sums, [=] OC_HOST_DEVICE(int64_t i) -> T {
      return samples.silu ? of_out[i] * Silu().derivative(samples.convolved(i)) : of_out[i];
    });
    const T* g = plain<T>(of_sums);
    if (job.call.wanted(kX)) {
      map(job.engine, job.gradient(kX),
          SampleGradient<T>{samples, g, of_final, samples.past, samples.length});
    }
    if (job.call.wanted(kState))
      map(job.engine, job.gradient(kState),
          SampleGradient<T>{samples, g, of_final, 0, samples.past});
    sum_to_gradient(job, kBias, of_sums.with_last({1}));
    if (!job.call.wanted(kWeight)) return;
    const int64_t window = samples.past + 1;
    map_and_sum_to<T>(job, job.gradient(kWeight), {shape[0], shape[1], window},
                      [=] OC_HOST_DEVICE(int64_t i) -> T {
                        const int64_t row = i / window;
                        T total = 0;
                        for (int64_t t = 0; t < samples.length; ++t)
                          total += g[row * samples.length + t] * samples.at(row, t + i % window);
                        return total;
                      });
  }
};

const Definitions definitions{define<CausalConv1d>("causal_conv1d")};

}  // namespace
}  // namespace opconform::kernels::causal_conv1d_ops
