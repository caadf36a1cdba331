#include "reference/families/movement.hpp"
#include "reference/families/scalar.hpp"

namespace opconform::creation_ops {
namespace {

OutputTypes full_type(const Call& call) {
  const DType dtype = call.attributes.dtype("dtype");
  require_castable(call.attributes.real("value"), dtype);
  return {{dtype, checked_shape(call.attributes.integers("shape"))}};
}

void full(const Call& call, Answer& answer) {
  fill_with(call.attributes.real("value"), answer.results[0]);
}

OutputTypes arange_type(const Call& call) {
  const DType dtype = call.attributes.dtype("dtype");
  const double start = call.attributes.real("start");
  const double step = call.attributes.real("step");
  require(dtype != DType::boolean, "a range cannot be bool");
  require(step != 0 && std::isfinite(step), "step must be finite and not 0");
  const double steps = std::ceil((call.attributes.real("stop") - start) / step);
  require(std::abs(steps) < 0x1p53, "the range is not finite");
  require(is_float(dtype) || (start == std::trunc(start) && step == std::trunc(step)),
          "an integer range needs a whole start and step");
  if (steps <= 0) return {{dtype, {0}}};
  require_castable(start, dtype);
  require_castable(start + (steps - 1) * step, dtype);
  if (!is_float(dtype)) require_castable(step, DType::int64);
  return {{dtype, {static_cast<int64_t>(steps)}}};
}

/// Exact if both terms lie on a power-of-two grid that the compute type holds up to their sum.
Ball coordinate(double start, double distance, double step) {
  const StepLoss& loss = current_arithmetic.step;
  const double magnitude = std::abs(start) + std::abs(distance);
  const double grid = loss.format->ulp(magnitude);
  const bool is_exact =
      std::fmod(start, grid) == 0 && (distance == 0 || std::fmod(step, grid) == 0);
  return {start + distance, is_exact ? 0 : 8 * loss.relative * magnitude + loss.underflow};
}

void arange(const Call& call, Answer& answer) {
  const double start = call.attributes.real("start");
  const double step = call.attributes.real("step");
  Tensor& range = answer.results[0];
  for (int64_t i = 0; i < std::ssize(range.reals); ++i)
    range.reals[i] = coordinate(start, static_cast<double>(i) * step, step);
  for (int64_t i = 0; i < std::ssize(range.integers); ++i)
    range.integers[i] = static_cast<int64_t>(start) + Integer(i) * static_cast<int64_t>(step);
}

OutputTypes one_hot_type(const Call& call) {
  const int64_t classes = call.attributes.integer("classes");
  require(classes > 0, "there must be at least one class");
  require_indices(call.input(0), classes);
  Shape shape = call.input(0).shape;
  shape.push_back(classes);
  return {{DType::int64, checked_shape(shape)}};
}

void one_hot(const Call& call, Answer& answer) {
  const int64_t classes = call.attributes.integer("classes");
  const std::vector<Integer>& indices = call.input(0).integers;
  for (int64_t i = 0; i < std::ssize(indices); ++i)
    answer.results[0].integers[i * classes + resolve_index(indices[i], classes)] = 1;
}

const Definitions definitions{
    {.name = "full", .infer = full_type, .forward = full, .signed_zeros = true, .moves_data = true},
    {.name = "arange", .infer = arange_type, .forward = arange},
    {.name = "one_hot", .infer = one_hot_type, .forward = one_hot},
};

}  // namespace
}  // namespace opconform::creation_ops
