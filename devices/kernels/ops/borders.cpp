// Ops that extend a tensor past its ends, or set a part of it to zero.
#include <algorithm>
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/scatter.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::borders_ops {
namespace {

enum class Border { kReflect, kEdge, kWrap };

// Maps result coordinates to input coordinates. Along each axis, the result starts at the input's
// coordinate -shift, and `border` says how a coordinate outside the input is brought back in.
struct BorderMapping {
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

void copy_with_borders(Engine& engine, const Array& result, const Array& input,
                       const BorderMapping mapping) {
  const Elements<Bits> x(input);
  const BorderMapping::Axis last = mapping.axes[std::max(mapping.rank - 1, 0)];
  const auto start_of = [=] OC_HOST_DEVICE(int64_t row) {
    return mapping.source_row(row) * last.input;
  };
  const auto value_at = [=] OC_HOST_DEVICE(int64_t start, int64_t column) {
    return x[start + mapping.coordinate(last, column)];
  };
  map(engine, result, by_rows(last.output, start_of, value_at));
}

void extend_input(const Job& job, const BorderMapping& mapping) {
  copy_with_borders(job.engine, job.result(mapping.result_shape()), job.input(0), mapping);
}

// Sums the cotangent onto the input elements that were copied, one axis at a time.
void extend_backward(const Job& job, const BorderMapping mapping) {
  Array terms = job.cotangent();
  for (int i = 0; i < mapping.rank; ++i) {
    const BorderMapping::Axis axis = mapping.axes[i];
    if (axis.input == axis.output) continue;
    const Array coordinates = job.scratch<int64_t>({axis.output});
    map(job.engine, coordinates,
        [=] OC_HOST_DEVICE(int64_t at) { return mapping.coordinate(axis, at); });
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

BorderMapping padding(const Job& job) {
  const Shape shape = job.call.input(0).shape();
  const Shape before = job.attribute("before").integers();
  const Shape after = job.attribute("after").integers();
  BorderMapping padded{border_named(job.attribute("mode").text())};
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

Array interior(Array padded, const BorderMapping& mapping) {
  for (int i = 0; i < mapping.rank; ++i) {
    padded = padded.sliced(i, mapping.axes[i].shift, mapping.axes[i].input);
  }
  return padded;
}

void pad(const Job& job) {
  const BorderMapping padded = padding(job);
  if (!pads_with_constant(job)) return extend_input(job, padded);
  const Array result = job.result(padded.result_shape());
  fill(job.engine, result, job.attribute("value").real());
  copy(job.engine, interior(result, padded), job.input(0));
}

void pad_backward(const Job& job) {
  if (!pads_with_constant(job)) return extend_backward(job, padding(job));
  copy(job.engine, job.gradient(0), interior(job.cotangent(), padding(job)));
}

BorderMapping tiling(const Job& job) {
  Shape repeats = checked_shape(job.attribute("repeats").integers());
  Shape shape = job.call.input(0).shape();
  const size_t rank = std::max(repeats.size(), shape.size());
  repeats.insert(repeats.begin(), rank - repeats.size(), 1);
  shape.insert(shape.begin(), rank - shape.size(), 1);
  BorderMapping tiled{Border::kWrap};
  for (size_t i = 0; i < rank; ++i) {
    tiled.add(shape[i], element_count(checked_shape({shape[i], repeats[i]})), 0);
  }
  return tiled;
}

void tile(const Job& job) { extend_input(job, tiling(job)); }
void tile_backward(const Job& job) { extend_backward(job, tiling(job)); }

// `direction` is 1, or -1 to roll back.
BorderMapping rolling(const Job& job, int64_t direction) {
  const Shape shifts = job.attribute("shifts").integers();
  const Shape axes = job.attribute("axes").integers();
  require(shifts.size() == axes.size(), "shifts ", shifts, " do not suit axes ", axes);
  BorderMapping rolled{Border::kWrap};
  for (const int64_t extent : job.call.input(0).shape()) rolled.add(extent, extent, 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    BorderMapping::Axis& axis = rolled.axes[resolve_axis(axes[i], rolled.rank)];
    if (axis.input > 0) axis.shift += direction * (shifts[i] % int64_t{axis.input});
  }
  return rolled;
}

void roll(const Job& job) { extend_input(job, rolling(job, 1)); }

void roll_backward(const Job& job) {
  copy_with_borders(job.engine, job.gradient(0), job.cotangent(), rolling(job, -1));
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
    {"pad", kCommonDTypes, kMovesData | kExact, pad, pad_backward},
    {"tile", kCommonDTypes, kMovesData | kExact, tile, tile_backward},
    {"roll", kCommonDTypes, kMoves, roll, roll_backward},
    {"tril", kCommonDTypes, kMoves, triangle<true>, triangle<true>},
    {"triu", kCommonDTypes, kMoves, triangle<false>, triangle<false>},
};

}  // namespace
}  // namespace opconform::kernels::borders_ops
