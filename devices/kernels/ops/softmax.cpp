// Softmax and its logarithm.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/exponentials.hpp"

namespace opconform::kernels::softmax_ops {
namespace {

template <bool kLogarithm>
struct Softmax {
  template <class T>
  static void forward(const Job& job) {
    const int axis = axis_of(job.call);
    const Array input = job.input(0);
    const Array logits = rows_along(input, axis);
    const Exponentials<T> row = exponentiate(Rows<T>(job, logits, logits.shape.back()), logits);
    map(job.engine, rows_along(job.result(input.shape), axis),
        [=] OC_HOST_DEVICE(int64_t i) { return kLogarithm ? row.log_softmax(i) : row.softmax(i); });
  }

  template <class T>
  static void backward(const Job& job) {
    const int axis = axis_of(job.call);
    const Array gradient = rows_along(job.gradient(0), axis);
    const Array output = rows_along(job.output(), axis);
    const Array cotangent = rows_along(job.cotangent(), axis);
    const Rows<T> rows(job, gradient, gradient.shape.back());
    if (!kLogarithm) return softmax_gradient(rows, gradient, output, cotangent);
    const Elements<T> y(output);
    const Elements<T> g(cotangent);
    const Elements<T> total = rows.folded(Fold::kSum, cotangent);
    map(job.engine, gradient,
        [=] OC_HOST_DEVICE(int64_t i) { return g[i] - std::exp(y[i]) * total[i]; });
  }
};

const Definitions definitions{
    define<Softmax<false>>("softmax"),
    define<Softmax<true>>("log_softmax"),
    forward_only(define<Softmax<false>>("softmax.in_place")),
    forward_only(define<Softmax<true>>("log_softmax.in_place")),
};

}  // namespace
}  // namespace opconform::kernels::softmax_ops
