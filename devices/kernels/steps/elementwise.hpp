// Turns scalar functions into ops. A function is a struct with `value` and its derivatives, as
// templates over the compute type; if it has attributes, it is constructed from the Job.
#pragma once

#include <type_traits>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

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
        zipped([=] OC_HOST_DEVICE(T value) -> T { return function.value(value); }, x));
  }

  template <class T>
  static void backward(const Job& job) {
    const auto function = make_function<Function>(job);
    const auto gradient = [=] OC_HOST_DEVICE(T g, T x) -> T { return g * function.derivative(x); };
    map(job.engine, job.gradient(0),
        zipped(gradient, Elements<T>(job.cotangent()), Elements<T>(job.input(0))));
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
  OC_OUT_OF_LINE Pair(const Array& first, const Array& second)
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
    map(job.engine, job.result(pair.shape), zipped(Forward<T>{}, pair.x, pair.y));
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
                        zipped(Backward<T>{input == 0}, g, pair.x, pair.y));
    }
  }

  template <class T>
  struct Forward {
    OC_HOST_DEVICE T operator()(T x, T y) const { return Function().value(x, y); }
  };

  template <class T>
  struct Backward {
    bool of_x;
    OC_HOST_DEVICE T operator()(T g, T x, T y) const {
      return of_x ? Function().x_gradient(g, x, y) : Function().y_gradient(g, x, y);
    }
  };
};

// Function has holds(x).
template <class Function>
struct UnaryPredicate {
  template <class T>
  static void forward(const Job& job) {
    const Array input = job.input(0);
    const auto holds = [] OC_HOST_DEVICE(T x) -> int64_t { return Function().holds(x) ? 1 : 0; };
    map(job.engine, job.result(0, OC_BOOL, input.shape), zipped(holds, Elements<T>(input)));
  }
};

// Moves the upper half of uint64, which is held as negative numbers, above the lower half.
OC_SCALAR T in_signed_order(T x, [[maybe_unused]] bool is_uint64) {
  if constexpr (std::is_integral_v<T>) {
    return is_uint64 ? x ^ INT64_MIN : x;
  } else {
    return x;
  }
}

// Function has holds(x, y).
template <class Function>
struct Predicate {
  template <class T>
  static void forward(const Job& job) {
    const Pair<T> pair(job);
    const bool is_uint64 = job.call.dtype() == OC_UINT64;
    const auto holds = [=] OC_HOST_DEVICE(T x, T y) -> int64_t {
      return Function().holds(in_signed_order(x, is_uint64), in_signed_order(y, is_uint64)) ? 1 : 0;
    };
    map(job.engine, job.result(0, OC_BOOL, pair.shape), zipped(holds, pair.x, pair.y));
  }
};

}  // namespace opconform::kernels
