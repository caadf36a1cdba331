#include "devices/kernels/steps/plain_arrays.hpp"

namespace opconform::kernels {

Shape shape_of_rank(const Job& job, size_t index, size_t rank) {
  Shape shape = job.input(index).shape;
  require(shape.size() == rank, "input ", index, " has shape ", shape, ", and not rank ", rank);
  return shape;
}

Array plain_input(const Job& job, size_t index, const Shape& shape, uint32_t freedoms) {
  const oc_dtype compute = compute_dtype(job.call.dtype());
  if ((freedoms & kMayBeAbsent) != 0 && !job.call.has_input(index)) {
    Array zeros = job.engine.uncounted_scratch(compute, shape);
    fill_with_zeros(job.engine, zeros);
    return zeros;
  }
  const bool is_wide = (freedoms & kMayBeFloat32) != 0 && job.input(index).dtype == compute;
  const Array input = is_wide ? job.input(index) : job.data_input(index);
  require(input.shape == shape, "input ", index, " has shape ", input.shape, ", not ", shape);
  return widened(job.engine, input);
}

void sum_to_gradient(const Job& job, size_t index, const Array& terms) {
  if (job.call.wanted(index)) sum_to(job.engine, job.gradient(index), terms);
}

oc_dtype final_state_dtype(const Job& job, size_t state) {
  return job.call.has_input(state) ? job.call.input(state).dtype() : job.call.dtype();
}

}  // namespace opconform::kernels
