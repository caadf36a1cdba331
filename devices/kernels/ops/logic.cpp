// Predicates, and selection by one.
#include "devices/kernels/ops/elementwise.hpp"
#include "devices/kernels/require.hpp"

namespace opconform::kernels {
namespace {

struct Less {
  OC_SCALAR bool holds(T x, T y) const { return x < y; }
};

struct LogicalAnd {
  OC_SCALAR bool holds(T x, T y) const { return x != 0 && y != 0; }
};

struct LogicalOr {
  OC_SCALAR bool holds(T x, T y) const { return x != 0 || y != 0; }
};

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

const Definitions definitions{
    define<Predicate<Less>, kNumbers>("less", kExact),
    define<Predicate<LogicalAnd>, kNumbersAndBool>("logical_and", kExact),
    define<Predicate<LogicalOr>, kNumbersAndBool>("logical_or", kExact),
    {"where", kEveryDType, kMovesData | kExact, where, where_backward},
};

}  // namespace
}  // namespace opconform::kernels
