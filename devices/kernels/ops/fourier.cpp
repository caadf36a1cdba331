// Discrete Fourier transforms along one axis. All four, and their gradients, are one complex FFT
// between a step that reads the points and a step that writes them.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/fft.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::fourier_ops {
namespace {

// What a tensor holds of the n points. In kMirroredHalf, each also stands for its mirror image.
enum class Holds { kReals, kAll, kHalf, kMirroredHalf };

int64_t points_in(Holds holds, int64_t n) {
  return holds == Holds::kReals || holds == Holds::kAll ? n : n / 2 + 1;
}

// The rows of an input or a result, with the transformed axis last.
template <class T>
struct Signal {
  Signal(const Array& rows, Holds holds, int64_t n)
      : elements(rows),
        length(rows.shape.back()),
        used(std::min(length, points_in(holds, n))),
        n(n),
        holds(holds) {}

  OC_HOST_DEVICE T weight(int64_t k) const {
    return holds == Holds::kMirroredHalf && k > 0 && 2 * k < n ? 2 : 1;
  }

  OC_HOST_DEVICE Complex<T> read(int64_t row, int64_t k) const {
    if (k >= used) return {};
    const int64_t i = row * length + k;
    return holds == Holds::kReals ? Complex<T>{elements.real[i], 0} : elements[i] * weight(k);
  }

  OC_HOST_DEVICE void write(int64_t i, Complex<T> value) const {
    if (holds == Holds::kReals) return elements.real.store(i, value.real);
    elements.store(i, value);
  }

  ComplexElements<T> elements;  // Of reals, only the first plane exists.
  int64_t length;
  int64_t used;
  int64_t n;
  Holds holds;
};

// What a call's attributes mean.
struct Plan {
  Plan(const Job& job, Holds input, bool is_inverse) {
    const Shape shape = job.call.input(0).shape();
    require(!shape.empty(), "cannot transform a 0-D tensor");
    axis = axis_of(job.call);
    const Attribute given = job.attribute("n");
    const int64_t usual = input == Holds::kMirroredHalf ? 2 * shape[axis] - 2 : shape[axis];
    n = given.is_null() ? usual : given.integer();
    require(n > 0, "cannot transform ", n, " points");
    const std::string_view norm = job.attribute("norm").text();
    require(norm == "backward" || norm == "forward" || norm == "ortho", "unknown norm ", norm);
    if (norm == "ortho") scale = 1 / std::sqrt(static_cast<double>(n));
    if (norm == (is_inverse ? "backward" : "forward")) scale = 1 / static_cast<double>(n);
  }

  int axis = 0;
  int64_t n = 0;
  double scale = 1;
};

// An inverse transform is the conjugate of the transform of the conjugate.
template <class T>
void transform(const Job& job, const Plan& plan, bool is_inverse, const Array& source, Holds from,
               const Array& target, Holds to) {
  if (target.size() == 0) return;
  const int64_t n = plan.n;
  const Signal<T> x(rows_along(source, plan.axis), from, n);
  const Signal<T> y(rows_along(target, plan.axis), to, n);
  const int64_t rows = target.size() / y.length;
  Complex<T>* points = complex_scratch<T>(job, rows * n);
  const Divisor points_in_row(n);
  for_each_position(job, rows * n, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t row = i / points_in_row;
    const Complex<T> point = x.read(row, i - row * n);
    points[i] = is_inverse ? point.conjugate() : point;
  });
  const Complex<T>* spectrum = fft_of_rows(job, points, rows, n);
  const Divisor length(y.length);
  const auto scale = static_cast<T>(plan.scale);
  for_each_position(job, target.size(), [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t row = i / length;
    const int64_t k = i - row * y.length;
    const Complex<T> point =
        k < y.used ? spectrum[row * n + k] * (scale * y.weight(k)) : Complex<T>{};
    y.write(i, is_inverse ? point.conjugate() : point);
  });
}

template <Holds kInput, Holds kResult, bool kIsInverse>
struct Transform {
  template <class T>
  static void forward(const Job& job) {
    const Plan plan(job, kInput, kIsInverse);
    const Array x = job.input(0);
    Shape shape = x.shape;
    shape[plan.axis] = points_in(kResult, plan.n);
    const oc_dtype dtype = kResult == Holds::kReals ? x.dtype : complex_dtype(x.dtype);
    transform<T>(job, plan, kIsInverse, x, kInput, job.result(0, dtype, checked_shape(shape)),
                 kResult);
  }

  template <class T>
  static void backward(const Job& job) {
    transform<T>(job, Plan(job, kInput, kIsInverse), !kIsInverse, job.cotangent(), kResult,
                 job.gradient(0), kInput);
  }
};

const Definitions definitions{
    define<Transform<Holds::kAll, Holds::kAll, false>, kComplex>("fft"),
    define<Transform<Holds::kAll, Holds::kAll, true>, kComplex>("ifft"),
    define<Transform<Holds::kReals, Holds::kHalf, false>, kComponents>("rfft", kMakesComplex),
    define<Transform<Holds::kMirroredHalf, Holds::kReals, true>, kComplex>("irfft"),
};

}  // namespace
}  // namespace opconform::kernels::fourier_ops
