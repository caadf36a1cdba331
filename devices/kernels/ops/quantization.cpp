// Affine quantisation to 8-bit integers, per tensor or along an axis.
#include <cmath>

#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels::quantization_ops {
namespace {

constexpr DTypes kQuantized{OC_INT8, OC_UINT8};

// The inputs, with the scale and the zero point repeated over the shape of x.
struct Quantization {
  explicit Quantization(const Job& job)
      : x(job.input(0)), scale(job.input(1)), zero_point(job.input(2)) {
    require(kFloats.contains(scale.dtype), "the scale is ", dtype_name(scale.dtype));
    require(kQuantized.contains(zero_point.dtype), "the zero point is ",
            dtype_name(zero_point.dtype), ", not int8 or uint8");
    require(zero_point.shape == scale.shape, "the scale has shape ", scale.shape,
            ", and the zero point ", zero_point.shape);
    const bool has_axis = !job.attribute("axis").is_null();
    const int axis = has_axis ? axis_of(job.call) : 0;
    require(scale.rank() == 0 || (has_axis && x.rank() > 0 && scale.shape == Shape{x.shape[axis]}),
            "a scale of shape ", scale.shape, " does not run along an axis of ", x.shape);
    scale = along_axis(scale, x, axis).broadcast_to(x.shape);
    zero_point = along_axis(zero_point, x, axis).broadcast_to(x.shape);
  }

  Array x, scale, zero_point;
};

struct Quantize {
  template <class T>
  static void forward(const Job& job) {
    const Quantization in(job);
    require(compute_dtype(in.scale.dtype) == compute_dtype(in.x.dtype), "x is ",
            dtype_name(in.x.dtype), ", and the scale ", dtype_name(in.scale.dtype));
    const Elements<T> x(in.x);
    const Elements<T> scale(in.scale);
    const Elements<int64_t> zero_point(in.zero_point);
    const IntegerRange range = integer_range(in.zero_point.dtype);
    const auto lowest = static_cast<T>(range.lowest);
    const auto highest = static_cast<T>(range.highest);
    map(job.engine, job.result(0, in.zero_point.dtype, in.x.shape),
        [=] OC_HOST_DEVICE(int64_t i) -> int64_t {
          const T level = std::rint(x[i] / scale[i]) + static_cast<T>(zero_point[i]);
          return static_cast<int64_t>(std::fmin(std::fmax(level, lowest), highest));
        });
  }
};

template <class T>
void dequantize_in(const Job& job, const Quantization& in) {
  const Elements<int64_t> x(in.x);
  const Elements<T> scale(in.scale);
  const Elements<int64_t> zero_point(in.zero_point);
  map(job.engine, job.result(0, in.scale.dtype, in.x.shape), [=] OC_HOST_DEVICE(int64_t i) -> T {
    return static_cast<T>(x[i] - zero_point[i]) * scale[i];
  });
}

void dequantize(const Job& job) {
  const Quantization in(job);
  require(in.zero_point.dtype == in.x.dtype, "x is ", dtype_name(in.x.dtype),
          ", and the zero point ", dtype_name(in.zero_point.dtype));
  if (in.scale.dtype == OC_FLOAT64) return dequantize_in<double>(job, in);
  dequantize_in<float>(job, in);
}

const Definitions definitions{
    define<Quantize>("quantize", kExact),
    {"dequantize", kQuantized, 0, dequantize, nullptr},
};

}  // namespace
}  // namespace opconform::kernels::quantization_ops
