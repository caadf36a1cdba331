// Ops that change a copy of their input at positions given by data.
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/lookup.hpp"
#include "devices/kernels/steps/scatter.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::update_ops {
namespace {

enum class Update { kReplace, kAdd, kMultiply, kMax, kMin };

Update update_named(std::string_view name) {
  if (name == "none") return Update::kReplace;
  if (name == "add") return Update::kAdd;
  if (name == "mul") return Update::kMultiply;
  if (name == "max") return Update::kMax;
  if (name == "min") return Update::kMin;
  refuse("reduce is \"", name, "\", not none, add, mul, max or min");
}

// Whether `value` replaces `old`, for kReplace, kMax and kMin.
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

  // Multiplies the factors before each source by those after it. Dividing the whole product by the
  // source would fail at zeros.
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

struct ScatterNdAdd {
  template <class T>
  static void forward(const Job& job) {
    const Lookup lookup = Lookup::in_leading_axes(job);
    const Array given = job.data_input(2);
    require(given.shape == lookup.shape(), "updates have shape ", given.shape, ", not ",
            lookup.shape());
    const Array old = job.input(0);
    const Scatter scatter = lookup.scatter(job);
    const Elements<T> x(lookup.rows_of_table(old));
    const Elements<T> updates(lookup.rows_of_slices(given));
    map(job.engine, lookup.rows_of_table(job.result(old.shape)), [=] OC_HOST_DEVICE(int64_t i) {
      const Sources landed = scatter.sources_of(i);
      T total = x[i];
      for (int64_t k = 0; k < landed.count; ++k) total = plus(total, updates[landed[k]]);
      return total;
    });
  }

  template <class T>
  static void backward(const Job& job) {
    if (job.call.wanted(0)) copy(job.engine, job.gradient(0), job.cotangent());
    if (job.call.wanted(2))
      Lookup::in_leading_axes(job).take(job, job.gradient(2), job.cotangent());
  }
};

const Definitions definitions{
    define<PutAlongAxis, kNumbers>("put_along_axis"),
    define<ScatterNdAdd, kNumbers>("scatter_nd_add", kGradientMovesData),
    forward_only(define<PutAlongAxis, kNumbers>("put_along_axis.in_place")),
    forward_only(define<ScatterNdAdd, kNumbers>("scatter_nd_add.in_place")),
};

}  // namespace
}  // namespace opconform::kernels::update_ops
