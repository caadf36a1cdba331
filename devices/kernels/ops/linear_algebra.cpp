// Matrix products.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::kernels {
namespace {

void matmul(const Job& job) {
  const Array x = job.data_input(0);
  const Array y = job.data_input(1);
  const MatmulShapes shapes(job.call);
  job.engine.multiply(job.result(shapes.result_shape()), shapes.batched(shapes.left(x)),
                      shapes.batched(shapes.right(y)));
}

void matmul_backward(const Job& job) {
  const MatmulShapes shapes(job.call);
  const Array g = shapes.product(job.cotangent());
  if (job.call.wanted(0)) {
    multiply_and_sum_to(job.engine, shapes.left(job.gradient(0)), g,
                        shapes.batched(shapes.right(job.input(1))).transposed());
  }
  if (job.call.wanted(1)) {
    multiply_and_sum_to(job.engine, shapes.right(job.gradient(1)),
                        shapes.batched(shapes.left(job.input(0))).transposed(), g);
  }
}

const Definitions definitions{
    {"matmul", kNumbers, kAccumulates | kMultipliesMatrices, matmul, matmul_backward}};

}  // namespace
}  // namespace opconform::kernels
