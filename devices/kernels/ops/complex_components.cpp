// Ops that make complex numbers from their components, and take them apart.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"
#include "devices/kernels/zipped.hpp"

namespace opconform::kernels::complex_component_ops {
namespace {

Array component(const Array& real_plane, size_t index) {
  return index == 0 ? real_plane : imaginary_beside(real_plane);
}

void join(const Job& job) {
  const Array planes[] = {job.data_input(0), job.data_input(1)};
  const Shape shape = broadcast_shapes(planes[0].shape, planes[1].shape);
  const Array result = job.result(0, complex_dtype(job.call.dtype()), shape);
  for (const size_t i : {0, 1})
    copy(job.engine, component(result, i), planes[i].broadcast_to(shape));
}

void join_backward(const Job& job) {
  for (const size_t i : {0, 1}) {
    if (job.call.wanted(i)) sum_to(job.engine, job.gradient(i), component(job.cotangent(), i));
  }
}

template <size_t kIndex>
void take(const Job& job) {
  const Array plane = component(job.input(0), kIndex);
  copy(job.engine, job.result(0, plane.dtype, plane.shape), plane);
}

template <size_t kIndex>
void take_backward(const Job& job) {
  const Array gradient = job.gradient(0);
  copy(job.engine, component(gradient, kIndex), job.cotangent());
  fill_with_zeros(job.engine, component(gradient, 1 - kIndex));
}

template <class T>
void conjugate_into(const Job& job, const Array& target, const Array& source) {
  copy(job.engine, target, source);
  map(job.engine, imaginary_beside(target),
      zipped([] OC_HOST_DEVICE(T x) { return -x; }, Elements<T>(imaginary_beside(source))));
}

struct Conjugate {
  template <class T>
  static void forward(const Job& job) {
    const Array x = job.input(0);
    conjugate_into<T>(job, job.result(x.shape), x);
  }

  template <class T>
  static void backward(const Job& job) {
    conjugate_into<T>(job, job.gradient(0), job.cotangent());
  }
};

const Definitions definitions{
    {"complex", kComponents, kMovesData | kExact | kMakesComplex, join, join_backward},
    {"real", kComplex, kMoves, take<0>, take_backward<0>},
    {"imag", kComplex, kMoves, take<1>, take_backward<1>},
    define<Conjugate, kComplex>("conj", kExact),
};

}  // namespace
}  // namespace opconform::kernels::complex_component_ops
