// Matrix products.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/intermediates.hpp"

namespace opconform::kernels::linear_algebra_ops {
namespace {

void matmul(const Job& job) {
  const Array x = job.data_input(0);
  const Array y = job.data_input(1);
  const MatmulShapes shapes(job.call);
  job.engine.multiply(job.result(shapes.result_shape()), shapes.batched(shapes.left(x)),
                      shapes.batched(shapes.right(y)));
}

// An operand that is narrower than the cotangent is widened.
void matmul_backward(const Job& job) {
  const MatmulShapes shapes(job.call);
  const Array g = shapes.product(job.cotangent());
  const auto operand = [&](size_t index) {
    const Array input = job.input(index);
    return input.dtype == g.dtype ? input : widened(job.engine, input);
  };
  if (job.call.wanted(0)) {
    multiply_and_sum_to(job.engine, shapes.left(job.gradient(0)), g,
                        shapes.batched(shapes.right(operand(1))).transposed());
  }
  if (job.call.wanted(1)) {
    multiply_and_sum_to(job.engine, shapes.right(job.gradient(1)),
                        shapes.batched(shapes.left(operand(0))).transposed(), g);
  }
}

// Two halves, or a half and a float32, into float32.
void wide_matmul(const Job& job) {
  Array x = job.input(0);
  Array y = has_extension(job.call, ".wide") ? job.data_input(1) : job.input(1);
  require(compute_dtype(y.dtype) == wide_dtype(job.call), "y is ", dtype_name(y.dtype));
  const MatmulShapes shapes(job.call);
  if (x.dtype != y.dtype) {
    x = widened(job.engine, x);
    y = widened(job.engine, y);
  }
  job.engine.multiply(job.result(0, wide_dtype(job.call), shapes.result_shape()),
                      shapes.batched(shapes.left(x)), shapes.batched(shapes.right(y)));
}

constexpr uint32_t kWideProduct = kAccumulates | kMultipliesMatrices | kMultipliesIntermediates;

template <class T>
T factor(const Job& job, const char* name) {
  return static_cast<T>(job.attribute(name).real());
}

// alpha * x * y + beta * c
struct AddMatmul {
  template <class T>
  static void forward(const Job& job) {
    const Array c = job.data_input(0);
    const Array x = job.data_input(1);
    const Array y = job.data_input(2);
    require(x.rank() == 2 && y.rank() == 2 && x.shape[1] == y.shape[0], "cannot multiply ", x.shape,
            " by ", y.shape);
    const Shape shape{x.shape[0], y.shape[1]};
    require(broadcast_shapes(c.shape, shape) == shape, "c ", c.shape, " does not broadcast to ",
            shape);
    const Elements<T> product(multiplied<T>(job, x, y));
    const Elements<T> addend(c.broadcast_to(shape));
    const T alpha = factor<T>(job, "alpha");
    const T beta = factor<T>(job, "beta");
    map(job.engine, job.result(shape), [=] OC_HOST_DEVICE(int64_t i) {
      return alpha * product[i] + (beta == 0 ? 0 : beta * addend[i]);
    });
  }

  template <class T>
  static void backward(const Job& job) {
    const Array g = job.cotangent();
    const T alpha = factor<T>(job, "alpha");
    if (job.call.wanted(0)) {
      const Array total = job.scratch<T>(job.call.input(0).shape());
      sum_to(job.engine, total, g);
      scale_into(job, job.gradient(0), total, factor<T>(job, "beta"));
    }
    if (job.call.wanted(1)) {
      scale_into(job, job.gradient(1), multiplied<T>(job, g, job.input(2).transposed()), alpha);
    }
    if (job.call.wanted(2)) {
      scale_into(job, job.gradient(2), multiplied<T>(job, job.input(1).transposed(), g), alpha);
    }
  }
};

const Definitions definitions{
    {"matmul", kNumbers, kAccumulates | kMultipliesMatrices | kWidensBytes, matmul,
     matmul_backward},
    {"matmul.wide", kHalves, kWideProduct, wide_matmul, matmul_backward},
    {"matmul.half_x", kHalves, kWideProduct, wide_matmul, matmul_backward},
    {"matmul.half_y", {OC_FLOAT32}, kWideProduct, wide_matmul, matmul_backward},
    define<AddMatmul>("addmm", kAccumulates | kMultipliesMatrices),
};

}  // namespace
}  // namespace opconform::kernels::linear_algebra_ops
