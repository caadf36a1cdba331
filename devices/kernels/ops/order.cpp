// Scans and sorts along one axis.
#include <type_traits>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/scatter.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::kernels {
namespace {

void running_sum(const Job& job, int axis, const Array& result, const Array& terms, bool reverse) {
  if (result.size() == 0) return;
  Array target = rows_along(result, axis);
  Array source = rows_along(terms, axis);
  const int last = source.rank() - 1;
  int64_t length = source.shape[last];
  if (reverse) {
    target = target.flipped(last);
    source = source.flipped(last);
  }
  if (job.attribute("exclusive").flag()) {
    --length;
    fill_with_zeros(job.engine, target.sliced(last, 0, 1));
    target = target.sliced(last, 1, length);
    source = source.sliced(last, 0, length);
  }
  job.engine.scan(target, source, length);
}

void cumsum(const Job& job) {
  const int axis = axis_of(job.call);
  const Array x = job.input(0);
  running_sum(job, axis, job.result(x.shape), x, job.attribute("reverse").flag());
}

void cumsum_backward(const Job& job) {
  running_sum(job, axis_of(job.call), job.gradient(0), job.cotangent(),
              !job.attribute("reverse").flag());
}

// An integer that sorts as the value does, with NaN last.
template <class T>
OC_HOST_DEVICE int64_t sort_key(T value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    if (is_nan(value)) return INT64_MAX;
    const auto magnitude = same_bits<int64_t>(std::fabs(static_cast<double>(value)));
    return value < 0 ? -magnitude : magnitude;
  }
}

// For each row, its positions in sorted order.
template <class T>
Array argsort_rows(const Job& job, const Array& rows, bool descending) {
  const Array keys = job.scratch<int64_t>(rows.shape);
  const Elements<T> x(rows);
  map(job.engine, keys, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t key = sort_key(x[i]);
    return descending ? ~key : key;
  });
  Array order = job.scratch<int64_t>(rows.shape);
  job.engine.sort(order, keys, rows.shape.back());
  return order;
}

void take_from_rows(Engine& engine, const Array& result, const Array& rows,
                    const Array& positions) {
  const int64_t length = rows.shape.back();
  const int64_t taken = positions.shape.back();
  const Elements<Bits> x(rows);
  const Elements<int64_t> position(positions);
  map(engine, result,
      [=] OC_HOST_DEVICE(int64_t i) { return x[i / taken * length + position[i]]; });
}

struct TopK {
  template <class T>
  static void forward(const Job& job) {
    const int axis = axis_of(job.call);
    const Array x = job.input(0);
    const Array rows = rows_along(x, axis);
    const int64_t k = job.attribute("k").integer();
    require(k >= (x.rank() == 0 ? 1 : 0) && k <= rows.shape.back(), "k = ", k,
            " is out of range for axis ", axis, " of shape ", x.shape);
    Shape shape = x.shape;
    if (x.rank() > 0) shape[axis] = k;

    const Array best =
        argsort_rows<T>(job, rows, job.attribute("largest").flag()).sliced(rows.rank() - 1, 0, k);
    take_from_rows(job.engine, rows_along(job.result(shape), axis), rows, best);
    copy(job.engine, rows_along(job.result(1, OC_INT64, shape), axis), best);
  }

  template <class T>
  static void backward(const Job& job) {
    const int axis = axis_of(job.call);
    const Array gradient = rows_along(job.gradient(0), axis);
    const Array indices = rows_along(job.output(1), axis);
    const Scatter scatter(job, indices, indices.shape.back(), gradient.shape.back());
    scatter_sum(job, gradient, scatter, rows_along(job.cotangent(0), axis));
  }
};

const Definitions definitions{
    {"cumsum", kNumbers, 0, cumsum, cumsum_backward},
    define<TopK, kNumbers>("topk", kExact),
};

}  // namespace
}  // namespace opconform::kernels
