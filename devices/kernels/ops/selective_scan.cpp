// Mamba's recurrence, step by step. A row is one channel of one sequence.
#include <cmath>

#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/steps/plain_arrays.hpp"

namespace opconform::kernels::selective_scan_ops {
namespace {

enum Input : size_t { kX, kDt, kA, kB, kC, kD, kZ, kDtBias, kState };

template <class T>
struct Scan {
  int64_t channels, length, states;
  bool softplus, has_d, has_z;
  const T *x, *dt, *a, *b, *c, *d, *z, *dt_bias, *initial;
  // Results: the output and the final state.
  T *y, *state;
  // For backward, y is from before its gate, and `history` has the state before each step.
  bool is_for_backward = false;
  T* history = nullptr;

  Scan(const Job& job, const Array& outputs, const Array& final_state)
      : channels(outputs.shape[1]),
        length(outputs.shape[2]),
        states(final_state.shape[2]),
        softplus(job.attribute("softplus").flag()),
        has_d(job.call.has_input(kD)),
        has_z(job.call.has_input(kZ)),
        x(plain<T>(plain_input(job, kX, outputs.shape))),
        dt(plain<T>(plain_input(job, kDt, outputs.shape))),
        a(plain<T>(plain_input(job, kA, {channels, states}, kMayBeFloat32))),
        b(plain<T>(plain_input(job, kB, {outputs.shape[0], states, length}))),
        c(plain<T>(plain_input(job, kC, {outputs.shape[0], states, length}))),
        d(plain<T>(plain_input(job, kD, {channels}, kMayBeAbsent | kMayBeFloat32))),
        z(has_z ? plain<T>(plain_input(job, kZ, outputs.shape)) : nullptr),
        dt_bias(plain<T>(plain_input(job, kDtBias, {channels}, kMayBeAbsent | kMayBeFloat32))),
        initial(
            plain<T>(plain_input(job, kState, final_state.shape, kMayBeAbsent | kMayBeFloat32))),
        y(plain<T>(outputs)),
        state(plain<T>(final_state)) {}

  OC_HOST_DEVICE T step_size(T raw) const { return softplus ? Softplus().value(raw) : raw; }
  // Where a row finds its first element of b and c.
  OC_HOST_DEVICE int64_t shared(int64_t row) const { return row / channels * states * length; }

  OC_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t channel = row % channels;
    T* h = state + row * states;
    for (int64_t n = 0; n < states; ++n) h[n] = initial[row * states + n];
    for (int64_t t = 0, start = shared(row); t < length; ++t) {
      const int64_t i = row * length + t;
      const T delta = step_size(dt[i] + dt_bias[channel]);
      T total = has_d ? d[channel] * x[i] : 0;
      for (int64_t n = 0; n < states; ++n) {
        if (is_for_backward) history[i * states + n] = h[n];
        const int64_t j = start + n * length + t;
        h[n] = std::exp(delta * a[channel * states + n]) * h[n] + delta * x[i] * b[j];
        total += h[n] * c[j];
      }
      y[i] = has_z && !is_for_backward ? total * Silu().value(z[i]) : total;
    }
  }
};

// Each row writes its own terms of the gradients that rows share.
template <class T>
struct ScanBackwards {
  Scan<T> scan;
  const T *g, *of_final;
  T *of_x, *of_dt, *of_a, *of_b, *of_c, *of_d, *of_z, *of_state;

  OC_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t states = scan.states;
    const int64_t channel = row % scan.channels;
    T* of_h = of_state + row * states;
    for (int64_t n = 0; n < states; ++n) {
      of_h[n] = of_final[row * states + n];
      of_a[row * states + n] = 0;
    }
    for (int64_t t = scan.length - 1, start = scan.shared(row); t >= 0; --t) {
      const int64_t i = row * scan.length + t;
      const T x = scan.x[i];
      const T raw = scan.dt[i] + scan.dt_bias[channel];
      const T delta = scan.step_size(raw);
      const T of_y = scan.has_z ? g[i] * Silu().value(scan.z[i]) : g[i];
      T of_input = 0;
      T of_delta = 0;
      for (int64_t n = 0; n < states; ++n) {
        const int64_t j = start + n * scan.length + t;
        const int64_t own = (row * states + n) * scan.length + t;
        const T rate = scan.a[channel * states + n];
        const T decay = std::exp(delta * rate);
        const T decayed = decay * scan.history[i * states + n];
        of_h[n] += of_y * scan.c[j];
        of_c[own] = of_y * (decayed + delta * x * scan.b[j]);
        of_b[own] = of_h[n] * (delta * x);
        of_a[row * states + n] += of_h[n] * decayed * delta;
        of_input += of_h[n] * scan.b[j];
        of_delta += of_h[n] * decayed * rate;
        of_h[n] *= decay;
      }
      of_x[i] = of_input * delta + of_y * scan.d[channel];
      of_dt[i] = (of_delta + of_input * x) * (scan.softplus ? Sigmoid().value(raw) : 1);
      of_d[i] = of_y * x;
      of_z[i] = scan.has_z ? g[i] * scan.y[i] * Silu().derivative(scan.z[i]) : 0;
    }
  }
};

Shape state_shape(const Job& job, const Shape& x) {
  return {x[0], x[1], shape_of_rank(job, kA, 2)[1]};
}

struct SelectiveScan {
  template <class T>
  static void forward(const Job& job) {
    const Array y = job.scratch<T>(shape_of_rank(job, kX, 3));
    const Array state = job.scratch<T>(state_shape(job, y.shape));
    for_each_position(job, y.shape[0] * y.shape[1], Scan<T>(job, y, state));
    copy(job.engine, job.result(y.shape), y);
    copy(job.engine, job.result(1, final_state_dtype(job, kState), state.shape), state);
  }

  template <class T>
  static void backward(const Job& job) {
    const Shape shape = shape_of_rank(job, kX, 3);
    const Shape states = state_shape(job, shape);
    const Shape steps{shape[0], shape[1], states[2], shape[2]};
    const auto temporary = [&](const Shape& extents) {
      return job.engine.uncounted_scratch(dtype_of<T>(), extents);
    };
    Scan<T> scan(job, temporary(shape), temporary(states));
    scan.is_for_backward = true;
    scan.history = plain<T>(temporary(steps));
    for_each_position(job, shape[0] * shape[1], scan);

    const Array of_x = temporary(shape);
    const Array of_dt = temporary(shape);
    const Array of_a = temporary(states);
    const Array of_b = temporary(steps);
    const Array of_c = temporary(steps);
    const Array of_d = temporary(shape);
    const Array of_z = temporary(shape);
    const Array of_state = temporary(states);
    for_each_position(
        job, shape[0] * shape[1],
        ScanBackwards<T>{scan, plain_cotangent<T>(job, 0), plain_cotangent<T>(job, 1),
                         plain<T>(of_x), plain<T>(of_dt), plain<T>(of_a), plain<T>(of_b),
                         plain<T>(of_c), plain<T>(of_d), plain<T>(of_z), plain<T>(of_state)});
    sum_to_gradient(job, kX, of_x);
    sum_to_gradient(job, kDt, of_dt);
    sum_to_gradient(job, kA, of_a);
    sum_to_gradient(job, kB, of_b.with_last({0, 2, 3}));
    sum_to_gradient(job, kC, of_c.with_last({0, 2, 3}));
    sum_to_gradient(job, kD, of_d.with_last({1}));
    sum_to_gradient(job, kZ, of_z);
    sum_to_gradient(job, kDtBias, of_dt.with_last({1}));
    sum_to_gradient(job, kState, of_state);
  }
};

const Definitions definitions{
    define<SelectiveScan>("selective_scan", 0, {"a", "d", "dt_bias", "state"})};

}  // namespace
}  // namespace opconform::kernels::selective_scan_ops
