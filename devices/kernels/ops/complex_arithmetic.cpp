// The complex kernels of ops that are defined for real numbers. A gradient multiplies the cotangent
// by the conjugate of the derivative.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/complex_numbers.hpp"
#include "devices/kernels/steps/transfer.hpp"
#include "devices/kernels/zipped.hpp"

namespace opconform::kernels::complex_arithmetic_ops {
namespace {

struct Product {
  template <class Z>
  OC_HOST_DEVICE static Z value(Z x, Z y) {
    return x * y;
  }
  template <class Z>
  OC_HOST_DEVICE static Z gradient(bool of_x, Z g, Z x, Z y) {
    return g * (of_x ? y : x).conjugate();
  }
};

struct Quotient {
  template <class Z>
  OC_HOST_DEVICE static Z value(Z x, Z y) {
    return x / y;
  }
  template <class Z>
  OC_HOST_DEVICE static Z gradient(bool of_x, Z g, Z x, Z y) {
    return of_x ? g / y.conjugate() : -g * (x / y / y).conjugate();
  }
};

template <class Function>
struct ComplexBinary {
  template <class T>
  static void forward(const Job& job) {
    const Shape shape = broadcast_shapes(job.data_input(0).shape, job.data_input(1).shape);
    const ComplexElements<T> x(job.input(0).broadcast_to(shape));
    const ComplexElements<T> y(job.input(1).broadcast_to(shape));
    const ComplexElements<T> z(job.result(shape));
    // Both components at once, since the result may overwrite an input.
    for_each_position(job, element_count(shape),
                      [=] OC_HOST_DEVICE(int64_t i) { z.store(i, Function::value(x[i], y[i])); });
  }

  template <class T>
  static void backward(const Job& job) {
    const Shape shape = job.cotangent().shape;
    const ComplexElements<T> g(job.cotangent());
    const ComplexElements<T> x(job.input(0).broadcast_to(shape));
    const ComplexElements<T> y(job.input(1).broadcast_to(shape));
    for (const size_t input : {0, 1}) {
      if (!job.call.wanted(input)) continue;
      const Array real_terms = plane_of(job.engine.scratch(job.call.dtype(), shape), 0);
      const ComplexElements<T> terms(real_terms);
      const bool of_x = input == 0;
      for_each_position(job, element_count(shape), [=] OC_HOST_DEVICE(int64_t i) {
        terms.store(i, Function::gradient(of_x, g[i], x[i], y[i]));
      });
      sum_to(job.engine, job.gradient(input), real_terms);
      sum_to(job.engine, imaginary_beside(job.gradient(input)), imaginary_beside(real_terms));
    }
  }
};

struct Magnitude {
  template <class T>
  static void forward(const Job& job) {
    const Array z = job.input(0);
    const ComplexElements<T> x(z);
    map(job.engine, job.result(0, z.dtype, z.shape),
        zipped([] OC_HOST_DEVICE(T a, T b) -> T { return std::hypot(a, b); }, x.real, x.imaginary));
  }

  template <class T>
  static void backward(const Job& job) {
    const Elements<T> g(job.cotangent());
    const ComplexElements<T> x(job.input(0));
    const ComplexElements<T> gradient(job.gradient(0));
    for_each_position(job, job.call.input(0).size(), [=] OC_HOST_DEVICE(int64_t i) {
      const Complex<T> z = x[i];
      const T length = std::hypot(z.real, z.imaginary);
      gradient.store(i, length == 0 ? z : Complex<T>{z.real / length, z.imaginary / length} * g[i]);
    });
  }
};

// A factor's real plane, and whether the factor is its conjugate.
struct Factor {
  Array real;
  bool is_conjugated = false;
};

// Like multiply_and_sum_to, from the four products of planes.
template <class T>
void multiply_planes(const Job& job, const Array& target, const Factor& left, const Factor& right) {
  const auto product = [&](const Array& x, const Array& y) {
    const Array plane = job.scratch<T>(target.shape);
    multiply_and_sum_to(job.engine, plane, x, y);
    return Elements<T>(plane);
  };
  const Array left_imaginary = imaginary_beside(left.real);
  const Array right_imaginary = imaginary_beside(right.real);
  const T left_sign = left.is_conjugated ? -1 : 1;
  const T right_sign = right.is_conjugated ? -1 : 1;
  map(job.engine, target,
      zipped([=] OC_HOST_DEVICE(T a, T b) -> T { return a - left_sign * right_sign * b; },
             product(left.real, right.real), product(left_imaginary, right_imaginary)));
  map(job.engine, imaginary_beside(target),
      zipped([=] OC_HOST_DEVICE(T a, T b) -> T { return left_sign * a + right_sign * b; },
             product(left_imaginary, right.real), product(left.real, right_imaginary)));
}

struct MatrixProduct {
  template <class T>
  static void forward(const Job& job) {
    const Array x = job.data_input(0);
    const Array y = job.data_input(1);
    const MatmulShapes shapes(job.call);
    multiply_planes<T>(job, job.result(shapes.result_shape()), {shapes.batched(shapes.left(x))},
                       {shapes.batched(shapes.right(y))});
  }

  template <class T>
  static void backward(const Job& job) {
    const MatmulShapes shapes(job.call);
    const Factor g{shapes.product(job.cotangent())};
    if (job.call.wanted(0)) {
      multiply_planes<T>(job, shapes.left(job.gradient(0)), g,
                         {shapes.batched(shapes.right(job.input(1))).transposed(), true});
    }
    if (job.call.wanted(1)) {
      multiply_planes<T>(job, shapes.right(job.gradient(1)),
                         {shapes.batched(shapes.left(job.input(0))).transposed(), true}, g);
    }
  }
};

template <class Definition>
ComplexKernels kernels_for(const char* name) {
  const Op op = define<Definition, kComplex>(name);
  return {name, op.forward, op.backward};
}

const ComplexDefinitions definitions{
    kernels_for<ComplexBinary<Product>>("mul"),
    kernels_for<ComplexBinary<Quotient>>("div"),
    kernels_for<Magnitude>("abs"),
    kernels_for<MatrixProduct>("matmul"),
    {"add"},
    {"sub"},
    {"neg"},
    {"sum"},
    {"reshape"},
    {"flatten"},
    {"squeeze"},
    {"unsqueeze"},
    {"transpose"},
    {"slice"},
    {"flip"},
    {"roll"},
    {"broadcast_to"},
    {"concat"},
    {"stack"},
    {"split"},
    {"where"},
    {"gather"},
};

}  // namespace
}  // namespace opconform::kernels::complex_arithmetic_ops
