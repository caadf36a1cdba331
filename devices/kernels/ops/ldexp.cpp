// Scaling by a power of two.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::ldexp_ops {
namespace {

// Sets `target` to `values` times 2^exponents, summed over the axes that it lacks.
template <class T>
void scale_by_exponents(const Job& job, const Array& target, const Array& values) {
  const Elements<T> x(values);
  const Elements<int64_t> exponent(job.input(1).broadcast_to(values.shape));
  map_and_sum_to<T>(job, target, values.shape, [=] OC_HOST_DEVICE(int64_t i) -> T {
    return std::ldexp(x[i], static_cast<int>(exponent[i]));
  });
}

struct Ldexp {
  template <class T>
  static void forward(const Job& job) {
    const Array x = job.input(0);
    const Array exponents = job.input(1);
    require(exponents.dtype == OC_INT32, "the exponent is ", dtype_name(exponents.dtype),
            ", not int32");
    const Shape shape = broadcast_shapes(x.shape, exponents.shape);
    scale_by_exponents<T>(job, job.result(shape), x.broadcast_to(shape));
  }

  template <class T>
  static void backward(const Job& job) {
    scale_by_exponents<T>(job, job.gradient(0), job.cotangent());
  }
};

const Definitions definitions{define<Ldexp>("ldexp")};

}  // namespace
}  // namespace opconform::kernels::ldexp_ops
