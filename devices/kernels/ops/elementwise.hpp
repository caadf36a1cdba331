// Turns scalar functions into ops. A function is a struct with `value` and its derivatives, as
// templates over the compute type; if it has attributes, it is constructed from the Job.
#pragma once

#include <type_traits>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/shapes.hpp"

// Starts a member of a scalar function.
#define OC_SCALAR    \
  template <class T> \
  OC_HOST_DEVICE

namespace opconform::kernels {

OC_SCALAR T sign_of(T x) { return static_cast<T>((x > 0) - (x < 0)); }
OC_SCALAR T squared(T x) { return x * x; }

template <class Function>
Function make_function(const Job& job) {
  if constexpr (std::is_empty_v<Function>) {
    return {};
  } else {
    return Function(job);
  }
}

// Function has value(x) and derivative(x).
template <class Function>
struct Unary {
  template <class T>
  static void forward(const Job& job) {
    const auto function = make_function<Function>(job);
    const Array input = job.input(0);
    const Elements<T> x(input);
    map(job.engine, job.result(input.shape),
        [=] OC_HOST_DEVICE(int64_t i) -> T { return function.value(x[i]); });
  }

  template <class T>
  static void backward(const Job& job) {
    const auto function = make_function<Function>(job);
    const Elements<T> x(job.input(0));
    const Elements<T> g(job.cotangent());
    map(job.engine, job.gradient(0),
        [=] OC_HOST_DEVICE(int64_t i) -> T { return g[i] * function.derivative(x[i]); });
  }
};

// A view of one value, or of one for each index along an axis, that broadcasts against `x`.
inline Array along_axis(Array values, const Array& x, int axis) {
  if (values.size() == 1) return values.reshaped({});
  while (values.rank() < x.rank() - axis) values = values.unsqueezed(values.rank());
  return values;
}

// The two inputs of a binary op, broadcast to one shape.
template <class T>
struct Pair {
  explicit Pair(const Job& job) : Pair(job.data_input(0), job.data_input(1)) {}
  Pair(const Array& first, const Array& second)
      : shape(broadcast_shapes(first.shape, second.shape)),
        x(first.broadcast_to(shape)),
        y(second.broadcast_to(shape)) {}

  Shape shape;
  Elements<T> x;
  Elements<T> y;
};

inline Array as_given(const Array& y, const Array&) { return y; }

// Function has value(x, y), and x_gradient and y_gradient of (cotangent, x, y). `place` gives the
// view of y, or of its gradient, that broadcasts against x.
template <class Function, Array (*place)(const Array& y, const Array& x) = as_given>
struct Binary {
  template <class T>
  static void forward(const Job& job) {
    const Array x = job.data_input(0);
    const Pair<T> pair(x, place(job.data_input(1), x));
    map(job.engine, job.result(pair.shape), Forward<T>{pair.x, pair.y});
  }

  template <class T>
  static void backward(const Job& job) {
    const Array x = job.data_input(0);
    const Pair<T> pair(x, place(job.data_input(1), x));
    const Elements<T> g(job.cotangent());
    for (const size_t input : {0, 1}) {
      if (!job.call.wanted(input)) continue;
      const Array gradient = job.gradient(input);
      map_and_sum_to<T>(job, input == 0 ? gradient : place(gradient, x), pair.shape,
                        Backward<T>{g, pair.x, pair.y, input == 0});
    }
  }

  template <class T>
  struct Forward {
    Elements<T> x, y;
    OC_HOST_DEVICE T operator()(int64_t i) const { return Function().value(x[i], y[i]); }
  };

  template <class T>
  struct Backward {
    Elements<T> g, x, y;
    bool of_x;
    OC_HOST_DEVICE T operator()(int64_t i) const {
      const T cotangent = g[i];
      const T first = x[i];
      const T second = y[i];
      return of_x ? Function().x_gradient(cotangent, first, second)
                  : Function().y_gradient(cotangent, first, second);
    }
  };
};

// Function has holds(x).
template <class Function>
struct UnaryPredicate {
  template <class T>
  static void forward(const Job& job) {
    const Array input = job.input(0);
    const Elements<T> x(input);
    map(job.engine, job.result(0, OC_BOOL, input.shape),
        [=] OC_HOST_DEVICE(int64_t i) -> int64_t { return Function().holds(x[i]) ? 1 : 0; });
  }
};

// Function has holds(x, y).
template <class Function>
struct Predicate {
  template <class T>
  static void forward(const Job& job) {
    const Pair<T> pair(job);
    const Elements<T> x = pair.x;
    const Elements<T> y = pair.y;
    map(job.engine, job.result(0, OC_BOOL, pair.shape),
        [=] OC_HOST_DEVICE(int64_t i) -> int64_t { return Function().holds(x[i], y[i]) ? 1 : 0; });
  }
};

}  // namespace opconform::kernels
