// Ops that sort, or search in what is sorted.
#include <type_traits>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/scatter.hpp"
#include "devices/kernels/steps/selection.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::order_ops {
namespace {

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

// With `descending`, in the opposite order.
template <class T>
Array sort_keys(const Job& job, const Array& values, bool descending = false) {
  Array keys = job.scratch<int64_t>(values.shape);
  const auto key_of = [=] OC_HOST_DEVICE(T x) { return descending ? ~sort_key(x) : sort_key(x); };
  map(job.engine, keys, zipped(key_of, Elements<T>(values)));
  return keys;
}

// For each run of `length` keys, its positions in sorted order.
Array order_of(const Job& job, const Array& keys, int64_t length) {
  Array order = job.scratch<int64_t>(keys.shape);
  job.engine.sort(order, keys, length);
  return order;
}

// The sorted order of each row of the input along `axis`.
template <class T>
Array argsort_rows(const Job& job, const char* descending) {
  const Array rows = rows_along(job.input(0), axis_of(job.call));
  return order_of(job, sort_keys<T>(job, rows, job.attribute(descending).flag()),
                  rows.shape.back());
}

void take_along(const Job& job, const Array& result, const Array& source, const Array& positions) {
  const int axis = axis_of(job.call);
  take_from_rows(job.engine, rows_along(result, axis), rows_along(source, axis), positions);
}

struct Sort {
  template <class T>
  static void forward(const Job& job) {
    const Array order = argsort_rows<T>(job, "descending");
    const Array x = job.input(0);
    take_along(job, job.result(x.shape), x, order);
    if (has_extension(job.call, ".indices"))
      copy(job.engine, rows_along(job.result(1, OC_INT64, x.shape), axis_of(job.call)), order);
  }

  // Sorting a permutation inverts it.
  template <class T>
  static void backward(const Job& job) {
    const Array order = argsort_rows<T>(job, "descending");
    take_along(job, job.gradient(0), job.cotangent(), order_of(job, order, order.shape.back()));
  }
};

struct ArgSort {
  template <class T>
  static void forward(const Job& job) {
    const Array order = argsort_rows<T>(job, "descending");
    const Array result = job.result(0, OC_INT64, job.call.input(0).shape());
    copy(job.engine, rows_along(result, axis_of(job.call)), order);
  }
};

struct TopK {
  template <class T>
  static void forward(const Job& job) {
    const int axis = axis_of(job.call);
    const Array x = job.input(0);
    const int64_t k = job.attribute("k").integer();
    require(k >= (x.rank() == 0 ? 1 : 0) && k <= x.padded_to(1).shape[axis], "k = ", k,
            " is out of range for axis ", axis, " of shape ", x.shape);
    Shape shape = x.shape;
    if (x.rank() > 0) shape[axis] = k;

    const Array order = argsort_rows<T>(job, "largest");
    const Array best = order.sliced(order.rank() - 1, 0, k);
    take_along(job, job.result(shape), x, best);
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

struct SearchSorted {
  template <class T>
  static void forward(const Job& job) {
    const Array table = job.data_input(0);
    const Array values = job.data_input(1);
    Shape batched = table.shape;
    if (table.rank() > 0 && values.rank() > 0) batched.back() = values.shape.back();
    require(table.rank() == 1 || (table.rank() > 1 && values.shape == batched), "values ",
            values.shape, " do not suit sorted rows of shape ", table.shape);
    const int64_t length = table.shape.back();
    const int64_t per_row = table.rank() == 1 ? values.size() : batched.back();
    const bool right = job.attribute("right").flag();
    const Elements<T> sorted(table);
    const Elements<T> sought(values);
    map(job.engine, job.result(0, OC_INT64, values.shape), [=] OC_HOST_DEVICE(int64_t i) {
      const int64_t start = i / per_row * length;
      const T value = sought[i];
      return first_where(length, [&](int64_t k) {
        return right ? exceeds(sorted[start + k], value) : !exceeds(value, sorted[start + k]);
      });
    });
  }
};

struct IsIn {
  template <class T>
  static void forward(const Job& job) {
    const Array input = job.data_input(0);
    const Array members = job.data_input(1);
    const int64_t count = members.size();
    const bool inverts = job.attribute("invert").flag();
    const Elements<int64_t> order(order_of(job, sort_keys<T>(job, members), count));
    const Elements<T> member(members);
    const Elements<T> x(input);
    map(job.engine, job.result(0, OC_BOOL, input.shape), [=] OC_HOST_DEVICE(int64_t i) -> int64_t {
      const T value = x[i];
      const int64_t rank =
          first_where(count, [&](int64_t k) { return !exceeds(value, member[order[k]]); });
      return (rank < count && member[order[rank]] == value) != inverts ? 1 : 0;
    });
  }
};

// In sorted order, each element that differs from the one before it starts a run.
void write_runs(const Job& job, const Array& input, const Array& keys) {
  const int64_t size = input.size();
  const Array ranked = order_of(job, keys, size);
  const Elements<int64_t> key(keys);
  const Elements<int64_t> order(ranked);
  const Array starts = job.scratch<bool>({size});
  map(job.engine, starts, [=] OC_HOST_DEVICE(int64_t i) -> int64_t {
    return i == 0 || key[order[i]] != key[order[i - 1]] ? 1 : 0;
  });
  const Selection runs(job, starts);
  const int64_t count = runs.count(job);
  const Array values = job.result({count});
  const Array inverse = job.result(1, OC_INT64, input.shape);
  const Array counts = job.result(2, OC_INT64, {count});
  if (count == OC_DYNAMIC) return;

  const Elements<Bits> x(input);
  map(job.engine, values, [=] OC_HOST_DEVICE(int64_t run) { return x[order[runs.position(run)]]; });
  const Elements<int64_t> run_of(inverse);
  for_each_position(job, size,
                    [=] OC_HOST_DEVICE(int64_t k) { run_of.store(order[k], runs.rank(k)); });
  map(job.engine, counts,
      [=] OC_HOST_DEVICE(int64_t run) { return runs.position(run + 1) - runs.position(run); });
}

struct Unique {
  template <class T>
  static void forward(const Job& job) {
    const Array x = job.input(0);
    write_runs(job, x, sort_keys<T>(job, x));
  }

  // Equal elements share their value's cotangent evenly.
  template <class T>
  static void backward(const Job& job) {
    const Elements<T> g(job.cotangent(0));
    const Elements<int64_t> inverse(job.output(1));
    const Elements<int64_t> count(job.output(2));
    map(job.engine, job.gradient(0), [=] OC_HOST_DEVICE(int64_t i) -> T {
      return g[inverse[i]] / static_cast<T>(count[inverse[i]]);
    });
  }
};

const Definitions definitions{
    define<Sort, kNumbersAndBool>("sort", kExact),
    define<Sort, kNumbersAndBool>("sort.indices", kExact),
    define<ArgSort, kNumbersAndBool>("argsort", kExact),
    define<TopK, kNumbers>("topk", kExact),
    define<SearchSorted, kNumbers>("searchsorted", kExact),
    define<IsIn, kNumbers>("isin", kExact),
    define<Unique, kNumbersAndBool>("unique", kDataDependentShape | kExact),
};

}  // namespace
}  // namespace opconform::kernels::order_ops
