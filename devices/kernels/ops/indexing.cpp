// Ops that read or write at positions given by data.
#include <optional>
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/scatter.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::kernels {
namespace {

void gather(const Job& job) {
  const int axis = axis_of(job.call);
  const Array source = job.input(0).padded_to(1);
  const Array indices = job.index_input(1);
  const int64_t extent = source.shape[axis];
  const int64_t taken = indices.size();
  const Shape inner_shape(source.shape.begin() + axis + 1, source.shape.end());
  Shape shape(source.shape.begin(), source.shape.begin() + axis);
  shape.insert(shape.end(), indices.shape.begin(), indices.shape.end());
  shape.insert(shape.end(), inner_shape.begin(), inner_shape.end());
  require(extent > 0 || taken == 0, "cannot index axis ", axis, " of shape ", source.shape);

  const int64_t inner = element_count(inner_shape);
  const Elements<Bits> x(source);
  const Elements<int64_t> index(indices);
  map(job.engine, job.result(shape), [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t slice = i / inner;
    const int64_t row = slice / taken * extent + resolve_index(index[slice % taken], extent);
    return x[row * inner + i % inner];
  });
}

void gather_backward(const Job& job) {
  const int axis = axis_of(job.call);
  const Array indices = job.index_input(1);
  const Array gradient = rows_along(job.gradient(0), axis);
  const Scatter scatter(job, indices, indices.size(), gradient.shape.back());
  scatter_sum(job, gradient, scatter,
              job.cotangent().with_last(axis_range(axis, axis + indices.rank())));
}

enum class Update { kReplace, kAdd, kMultiply, kMax, kMin };

Update update_named(std::string_view name) {
  if (name == "none") return Update::kReplace;
  if (name == "add") return Update::kAdd;
  if (name == "mul") return Update::kMultiply;
  if (name == "max") return Update::kMax;
  if (name == "min") return Update::kMin;
  refuse("reduce is \"", name, "\", not none, add, mul, max or min");
}

// For the updates that keep one of the two.
template <class T>
OC_HOST_DEVICE bool displaces(Update update, T value, T old) {
  if (update == Update::kReplace) return true;
  return update == Update::kMax ? exceeds(value, old) : undercuts(value, old);
}

// The gradients at one destination of put_along_axis: stores those of its sources and returns that
// of the old value. Each source has one destination, so the stores do not race.
template <class T>
struct PutGradients {
  Update update;
  Scatter scatter;
  Elements<T> x, values, g, value_gradients;

  OC_HOST_DEVICE T operator()(int64_t i) const {
    const Sources landed = scatter.sources_of(i);
    if (update == Update::kMultiply) return of_product(landed, x[i], g[i]);
    if (update != Update::kAdd) return of_choice(landed, x[i], g[i]);
    for (int64_t k = 0; k < landed.count; ++k) value_gradients.store(landed[k], g[i]);
    return g[i];
  }

  // The factors before times the factors after: dividing the product would fail at zeros.
  OC_HOST_DEVICE T of_product(Sources landed, T before, T after) const {
    for (int64_t k = 0; k < landed.count; ++k) {
      value_gradients.store(landed[k], before);
      before *= values[landed[k]];
    }
    for (int64_t k = landed.count - 1; k >= 0; --k) {
      value_gradients.store(landed[k], value_gradients[landed[k]] * after);
      after *= values[landed[k]];
    }
    return after;
  }

  OC_HOST_DEVICE T of_choice(Sources landed, T kept, T cotangent) const {
    int64_t winner = -1;
    for (int64_t k = 0; k < landed.count; ++k) {
      const T value = values[landed[k]];
      if (!displaces(update, value, kept)) continue;
      kept = value;
      winner = k;
    }
    for (int64_t k = 0; k < landed.count; ++k) {
      value_gradients.store(landed[k], k == winner ? cotangent : 0);
    }
    return winner < 0 ? cotangent : 0;
  }
};

struct PutAlongAxis {
  static Array rows(const Job& job, const Array& array) {
    return rows_along(array, axis_of(job.call));
  }

  static Scatter checked_scatter(const Job& job) {
    const int axis = axis_of(job.call);
    const Array x = job.input(0);
    const Array indices = job.index_input(1);
    const Shape values = job.data_input(2).shape;
    Shape expected = x.shape;
    if (indices.rank() == x.rank() && x.rank() > 0) expected[axis] = indices.shape[axis];
    require(indices.shape == expected && values == expected, "indices ", indices.shape,
            " and values ", values, " do not suit axis ", axis, " of shape ", x.shape);
    require(x.size() > 0 || indices.size() == 0, "cannot index axis ", axis, " of shape ", x.shape);
    const Array index_rows = rows(job, indices);
    return {job, index_rows, index_rows.shape.back(), rows(job, x).shape.back()};
  }

  template <class T>
  static void forward(const Job& job) {
    const Update update = update_named(job.attribute("reduce").text());
    const Scatter scatter = checked_scatter(job);
    const Array old = job.input(0);
    const Elements<T> x(rows(job, old));
    const Elements<T> values(rows(job, job.input(2)));
    map(job.engine, rows(job, job.result(old.shape)), [=] OC_HOST_DEVICE(int64_t i) {
      const Sources landed = scatter.sources_of(i);
      T kept = x[i];
      for (int64_t k = 0; k < landed.count; ++k) {
        const T value = values[landed[k]];
        if (update == Update::kAdd) {
          kept = plus(kept, value);
        } else if (update == Update::kMultiply) {
          kept = times(kept, value);
        } else if (displaces(update, value, kept)) {
          kept = value;
        }
      }
      return kept;
    });
  }

  template <class T>
  static void backward(const Job& job) {
    const Update update = update_named(job.attribute("reduce").text());
    const Scatter scatter = checked_scatter(job);
    const Array x = rows(job, job.input(0));
    const Array values = rows(job, job.input(2));
    const Array value_gradients = job.scratch<T>(values.shape);
    map(job.engine, job.call.wanted(0) ? rows(job, job.gradient(0)) : job.scratch<T>(x.shape),
        PutGradients<T>{update, scatter, Elements<T>(x), Elements<T>(values),
                        Elements<T>(rows(job, job.cotangent())), Elements<T>(value_gradients)});
    if (job.call.wanted(2)) copy(job.engine, rows(job, job.gradient(2)), value_gradients);
  }
};

// Row r of the result is the index of the element at which `counts` first exceeds r.
void write_coordinates(const Job& job, const Array& result, const Array& counts) {
  const Elements<int64_t> count(counts);
  const int64_t size = counts.size();
  for (int axis = 0; axis < counts.rank(); ++axis) {
    const int64_t stride = counts.strides[axis];
    const int64_t extent = counts.shape[axis];
    map(job.engine, result.sliced(1, axis, 1), [=] OC_HOST_DEVICE(int64_t row) {
      return first_where(size, [&](int64_t i) { return count[i] > row; }) / stride % extent;
    });
  }
}

struct Nonzero {
  template <class T>
  static void forward(const Job& job) {
    const Array input = job.input(0);
    const int64_t size = input.size();
    const Array flags = job.scratch<bool>(input.shape);
    const Elements<T> x(input);
    map(job.engine, flags, [=] OC_HOST_DEVICE(int64_t i) -> int64_t { return x[i] != 0 ? 1 : 0; });
    const Array counts = job.scratch<int64_t>(input.shape);
    job.engine.scan(counts, flags, size);

    const std::optional<int64_t> found =
        size == 0 ? 0 : job.engine.read(counts.reshaped({size}).sliced(0, size - 1, 1));
    const Array result = job.result(0, OC_INT64, {found.value_or(OC_DYNAMIC), input.rank()});
    if (found) write_coordinates(job, result, counts);
  }
};

const Definitions definitions{
    {"gather", kEveryDType, kMovesData | kExact, gather, gather_backward},
    define<PutAlongAxis, kNumbers>("put_along_axis"),
    define<Nonzero, kNumbersAndBool>("nonzero", kDataDependentShape | kExact),
};

}  // namespace
}  // namespace opconform::kernels
