// Choosing between values, or a point between them.
#include <cmath>

#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels::select_ops {
namespace {

void where(const Job& job) {
  const Array condition = job.input(0);
  require(condition.dtype == OC_BOOL, "the condition is ", dtype_name(condition.dtype),
          ", not bool");
  const Array if_true = job.data_input(1);
  const Array if_false = job.data_input(2);
  const Shape shape =
      broadcast_shapes(condition.shape, broadcast_shapes(if_true.shape, if_false.shape));
  const Elements<Bits> chosen(condition.broadcast_to(shape));
  const Elements<Bits> x(if_true.broadcast_to(shape));
  const Elements<Bits> y(if_false.broadcast_to(shape));
  map(job.engine, job.result(shape),
      [=] OC_HOST_DEVICE(int64_t i) { return chosen[i] != 0 ? x[i] : y[i]; });
}

void where_backward(const Job& job) {
  const Array cotangent = job.cotangent();
  const Elements<Bits> chosen(job.input(0).broadcast_to(cotangent.shape));
  const Elements<Bits> g(cotangent);
  for (const size_t input : {1, 2}) {
    if (!job.call.wanted(input)) continue;
    const Array terms = job.engine.scratch(cotangent.dtype, cotangent.shape);
    const bool when = input == 1;
    map(job.engine, terms,
        [=] OC_HOST_DEVICE(int64_t i) { return (chosen[i] != 0) == when ? g[i] : Bits{0}; });
    sum_to(job.engine, job.gradient(input), terms);
  }
}

bool can_hold(oc_dtype dtype, double limit) {
  if (!kIntegers.contains(dtype)) return true;
  // Unlike the highest int64, the number after it is exactly a double.
  const IntegerRange range = integer_range(dtype);
  return limit == std::trunc(limit) && limit >= static_cast<double>(range.lowest) &&
         limit < static_cast<double>(range.highest) + 1;
}

double limit_of(const Job& job, const char* name, double if_null) {
  if (job.attribute(name).is_null()) return if_null;
  const double limit = job.attribute(name).real();
  require(can_hold(job.call.dtype(), limit), name, " is ", limit, ", which ",
          dtype_name(job.call.dtype()), " cannot hold");
  return limit;
}

struct Clip {
  explicit Clip(const Job& job)
      : low(limit_of(job, "min", -HUGE_VAL)), high(limit_of(job, "max", HUGE_VAL)) {}

  OC_SCALAR T value(T x) const {
    if (low != -HUGE_VAL && x < static_cast<T>(low)) x = static_cast<T>(low);
    return high != HUGE_VAL && x > static_cast<T>(high) ? static_cast<T>(high) : x;
  }
  OC_SCALAR T derivative(T x) const {
    return x >= static_cast<T>(low) && x <= static_cast<T>(high) ? 1 : 0;
  }

  double low;
  double high;
};

struct Lerp {
  template <class T>
  struct Operands {
    Operands(const Job& job, const Shape& shape)
        : x(job.data_input(0).broadcast_to(shape)),
          y(job.data_input(1).broadcast_to(shape)),
          weight(job.data_input(2).broadcast_to(shape)) {}

    Elements<T> x, y, weight;
  };

  // Starting from the nearer end makes both ends exact.
  template <class T>
  static void forward(const Job& job) {
    const Shape shape = broadcast_shapes(broadcast_shapes(job.input(0).shape, job.input(1).shape),
                                         job.input(2).shape);
    const Operands<T> in(job, shape);
    map(job.engine, job.result(shape), [=] OC_HOST_DEVICE(int64_t i) -> T {
      const T x = in.x[i];
      const T y = in.y[i];
      const T weight = in.weight[i];
      return weight < T{0.5} ? x + weight * (y - x) : y - (1 - weight) * (y - x);
    });
  }

  template <class T>
  static void backward(const Job& job) {
    const Array cotangent = job.cotangent();
    const Operands<T> in(job, cotangent.shape);
    const Elements<T> g(cotangent);
    for (const size_t input : {0, 1, 2}) {
      if (!job.call.wanted(input)) continue;
      map_and_sum_to<T>(job, job.gradient(input), cotangent.shape,
                        [=] OC_HOST_DEVICE(int64_t i) -> T {
                          if (input == 2) return g[i] * (in.y[i] - in.x[i]);
                          return g[i] * (input == 0 ? 1 - in.weight[i] : in.weight[i]);
                        });
    }
  }
};

const Definitions definitions{
    {"where", kCommonDTypes, kMovesData | kExact, where, where_backward},
    define<Unary<Clip>, kNumbers>("clip"),
    define<Lerp>("lerp"),
};

}  // namespace
}  // namespace opconform::kernels::select_ops
