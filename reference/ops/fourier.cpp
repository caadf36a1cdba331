// Discrete Fourier transforms along one axis.
#include <fmt/format.h>

#include <bit>

#include "reference/families/fourier_rows.hpp"
#include "reference/families/rows.hpp"
#include "reference/families/slice_axes.hpp"

namespace opconform::fourier_ops {
namespace {

/// A transform's points and direction. The op is real on the side opposite half a spectrum.
struct Kind {
  Points from = Points::all;
  Points to = Points::all;
  bool is_inverse = false;
};

size_t axis_of(const Call& call) {
  require(call.input(0).rank() > 0, "a 0-D tensor has no axis to transform");
  return resolve_axis(call.attributes.integer("axis"), call.input(0).rank());
}

FourierTransform transform_of(const Kind& kind, const Call& call) {
  const int64_t extent = call.input(0).shape[axis_of(call)];
  const int64_t usual = kind.from == Points::all ? extent : 2 * (extent - 1);
  const int64_t n = call.attributes.is_null("n") ? usual : call.attributes.integer("n");
  if (n < 1) throw InvalidCall(fmt::format("a transform needs at least 1 point, not {}", n));
  const std::string& norm = call.attributes.text("norm");
  const auto points = static_cast<double>(n);
  const bool is_divided = norm == (kind.is_inverse ? "backward" : "forward");
  const double divisor = norm == "ortho" ? std::sqrt(points) : is_divided ? points : 1;
  return {n, kind.is_inverse, 1 / divisor, kind.from, kind.to};
}

TensorType output_type(const Kind& kind, const Call& call) {
  TensorType type = call.input(0);
  if (kind.to == Points::all) {
    require(is_complex(type.dtype), "the input must be complex");
  } else {
    require(type.dtype == DType::float32 || type.dtype == DType::float64,
            "the input must be float32 or float64");
  }
  type.dtype = kind.from == Points::all ? complex_type(type.dtype) : component_type(type.dtype);
  type.shape[axis_of(call)] = count_of(kind.to, transform_of(kind, call).n);
  return type;
}

/// Four multiply-adds for each point at each stage of an FFT.
int64_t work_of(const Kind& kind, const Call& call) {
  const int64_t n = transform_of(kind, call).n;
  const AxisSplit split(call.input(0).shape, call.attributes.integer("axis"));
  return saturating_product(saturating_product(split.outer * split.inner, n),
                            4 * static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(n))));
}

std::vector<SliceAxis> other_axes(const Call& call) {
  std::vector<SliceAxis> axes;
  for (size_t axis = 0; axis < call.input(0).rank(); ++axis) {
    if (axis != axis_of(call)) axes.push_back(axis_of_first_input(call, axis));
  }
  return axes;
}

Op transform(std::string name, Kind kind) {
  Op op{.name = std::move(name), .slice_axes = other_axes, .takes_complex = true};
  op.makes_complex = kind.to == Points::half;
  op.infer = [kind](const Call& call) { return OutputTypes{output_type(kind, call)}; };
  op.forward = [kind](const Call& call, Answer& answer) {
    transform_of(kind, call)
        .apply(call.input(0), call.attributes.integer("axis"), answer.results[0]);
  };
  op.backward = [kind](const Call& call, const Upstream& upstream, Answer& gradients) {
    transform_of(kind, call)
        .adjoint()
        .apply(upstream.cotangents[0], call.attributes.integer("axis"), gradients.results[0]);
  };
  op.parts = [kind](const Call& call, size_t) {
    const int64_t axis = call.attributes.integer("axis");
    return row_parts(Rows::along_axis(call.input(0).shape, axis),
                     Rows::along_axis(output_type(kind, call).shape, axis));
  };
  op.work = [kind](const Call& call) { return work_of(kind, call); };
  return op;
}

const Definitions definitions{
    transform("fft", {}),
    transform("ifft", {.is_inverse = true}),
    transform("rfft", {.to = Points::half}),
    transform("irfft", {.from = Points::mirrored_half, .is_inverse = true}),
};

}  // namespace
}  // namespace opconform::fourier_ops
