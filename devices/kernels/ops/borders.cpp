// Ops that continue a tensor past its ends, or blank a part of it.
#include <algorithm>
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/scatter.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::kernels {
namespace {

enum class Border { kReflect, kEdge, kWrap };

// A result that shows, along each axis, its input from coordinate -shift on.
struct Continuation {
  struct Axis {
    Divisor input, output;
    int64_t shift;
  };

  Border border;
  int rank = 0;
  Axis axes[OC_MAX_RANK] = {};

  void add(int64_t input, int64_t output, int64_t shift) {
    require(rank < OC_MAX_RANK, "the result has too many axes");
    axes[rank++] = {Divisor(input), Divisor(output), shift};
  }

  Shape result_shape() const {
    Shape shape;
    for (int i = 0; i < rank; ++i) shape.push_back(axes[i].output);
    return checked_shape(shape);
  }

  OC_HOST_DEVICE int64_t coordinate(const Axis& axis, int64_t at) const {
    at -= axis.shift;
    const int64_t last = axis.input - 1;
    if (at >= 0 && at <= last) return at;
    if (border == Border::kEdge || last == 0) return at < 0 ? 0 : last;
    if (border == Border::kWrap) return at < 0 ? last - (-1 - at) % axis.input : at % axis.input;
    at = (at < 0 ? -at : at) % (2 * last);
    return at <= last ? at : 2 * last - at;
  }

  // Rows run along the last axis.
  OC_HOST_DEVICE int64_t source_row(int64_t output) const {
    int64_t position = 0;
    int64_t scale = 1;
    for (int i = rank - 2; i >= 0; --i) {
      position += coordinate(axes[i], output % axes[i].output) * scale;
      scale *= axes[i].input;
      output = output / axes[i].output;
    }
    return position;
  }
};

void continue_into(Engine& engine, const Array& result, const Array& input,
                   const Continuation continuation) {
  const Elements<Bits> x(input);
  const Continuation::Axis last = continuation.axes[std::max(continuation.rank - 1, 0)];
  const auto start_of = [=] OC_HOST_DEVICE(int64_t row) {
    return continuation.source_row(row) * last.input;
  };
  const auto value_at = [=] OC_HOST_DEVICE(int64_t start, int64_t column) {
    return x[start + continuation.coordinate(last, column)];
  };
  map(engine, result, by_rows(last.output, start_of, value_at));
}

void continue_input(const Job& job, const Continuation& continuation) {
  continue_into(job.engine, job.result(continuation.result_shape()), job.input(0), continuation);
}

// Folds the cotangent back, one axis at a time.
void continue_backward(const Job& job, const Continuation continuation) {
  Array terms = job.cotangent();
  for (int i = 0; i < continuation.rank; ++i) {
    const Continuation::Axis axis = continuation.axes[i];
    if (axis.input == axis.output) continue;
    const Array coordinates = job.scratch<int64_t>({axis.output});
    map(job.engine, coordinates,
        [=] OC_HOST_DEVICE(int64_t at) { return continuation.coordinate(axis, at); });
    Shape shape = terms.shape;
    shape[i] = axis.input;
    const Array sums = job.engine.scratch(compute_dtype(terms.dtype), shape);
    scatter_sum(job, rows_along(sums, i), Scatter(job, coordinates, axis.output, axis.input),
                rows_along(terms, i));
    terms = sums;
  }
  copy(job.engine, job.gradient(0), terms);
}

Border border_named(std::string_view mode) {
  if (mode == "reflect") return Border::kReflect;
  if (mode == "wrap") return Border::kWrap;
  require(mode == "edge" || mode == "constant", "mode is \"", mode,
          "\", not constant, reflect, edge or wrap");
  return Border::kEdge;
}

bool pads_with_constant(const Job& job) { return job.attribute("mode").text() == "constant"; }

Continuation padding(const Job& job) {
  const Shape shape = job.call.input(0).shape();
  const Shape before = job.attribute("before").integers();
  const Shape after = job.attribute("after").integers();
  Continuation padded{border_named(job.attribute("mode").text())};
  require(before.size() == shape.size() && after.size() == shape.size(), "before ", before,
          " and after ", after, " do not suit shape ", shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    require(std::min(before[i], after[i]) >= 0, "a padding of axis ", i, " is negative");
    padded.add(shape[i], plus(shape[i], plus(before[i], after[i])), before[i]);
    require(shape[i] > 0 || padded.axes[i].output == 0 || pads_with_constant(job), "axis ", i,
            " of shape ", shape, " has nothing to copy");
  }
  return padded;
}

Array interior(Array padded, const Continuation& continuation) {
  for (int i = 0; i < continuation.rank; ++i) {
    padded = padded.sliced(i, continuation.axes[i].shift, continuation.axes[i].input);
  }
  return padded;
}

void pad(const Job& job) {
  const Continuation padded = padding(job);
  if (!pads_with_constant(job)) return continue_input(job, padded);
  const Array result = job.result(padded.result_shape());
  fill(job.engine, result, job.attribute("value").real());
  copy(job.engine, interior(result, padded), job.input(0));
}

void pad_backward(const Job& job) {
  if (!pads_with_constant(job)) return continue_backward(job, padding(job));
  copy(job.engine, job.gradient(0), interior(job.cotangent(), padding(job)));
}

Continuation tiling(const Job& job) {
  Shape repeats = checked_shape(job.attribute("repeats").integers());
  Shape shape = job.call.input(0).shape();
  const size_t rank = std::max(repeats.size(), shape.size());
  repeats.insert(repeats.begin(), rank - repeats.size(), 1);
  shape.insert(shape.begin(), rank - shape.size(), 1);
  Continuation tiled{Border::kWrap};
  for (size_t i = 0; i < rank; ++i) {
    tiled.add(shape[i], element_count(checked_shape({shape[i], repeats[i]})), 0);
  }
  return tiled;
}

void tile(const Job& job) { continue_input(job, tiling(job)); }
void tile_backward(const Job& job) { continue_backward(job, tiling(job)); }

// `direction` is 1, or -1 to roll back.
Continuation rolling(const Job& job, int64_t direction) {
  const Shape shifts = job.attribute("shifts").integers();
  const Shape axes = job.attribute("axes").integers();
  require(shifts.size() == axes.size(), "shifts ", shifts, " do not suit axes ", axes);
  Continuation rolled{Border::kWrap};
  for (const int64_t extent : job.call.input(0).shape()) rolled.add(extent, extent, 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    Continuation::Axis& axis = rolled.axes[resolve_axis(axes[i], rolled.rank)];
    if (axis.input > 0) axis.shift += direction * (shifts[i] % int64_t{axis.input});
  }
  return rolled;
}

void roll(const Job& job) { continue_input(job, rolling(job, 1)); }

void roll_backward(const Job& job) {
  continue_into(job.engine, job.gradient(0), job.cotangent(), rolling(job, -1));
}

// Backward is the same op, on the cotangent.
template <bool kLower>
void triangle(const Job& job) {
  const bool backward = job.call.is_backward();
  const Array source = backward ? job.cotangent() : job.input(0);
  require(source.rank() >= 2, "shape ", source.shape, " holds no matrix");
  const Divisor rows(source.shape[source.rank() - 2]);
  const Divisor columns(source.shape.back());
  const int64_t k = job.attribute("k").integer();
  const Elements<Bits> x(source);
  map(job.engine, backward ? job.gradient(0) : job.result(source.shape),
      [=] OC_HOST_DEVICE(int64_t i) {
        const int64_t diagonal = i % columns - i / columns % rows;
        return (kLower ? diagonal <= k : diagonal >= k) ? x[i] : Bits{0};
      });
}

const Definitions definitions{
    {"pad", kEveryDType, kMovesData | kExact, pad, pad_backward},
    {"tile", kEveryDType, kMovesData | kExact, tile, tile_backward},
    {"roll", kEveryDType, kMoves, roll, roll_backward},
    {"tril", kEveryDType, kMoves, triangle<true>, triangle<true>},
    {"triu", kEveryDType, kMoves, triangle<false>, triangle<false>},
};

}  // namespace
}  // namespace opconform::kernels
