// Ops that rearrange elements, or only look at shapes.
#include <algorithm>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/ops/transfer.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::kernels {
namespace {

void size(const Job& job) {
  const int64_t count = job.call.input(0).size();
  map(job.engine, job.result(0, OC_INT64, {}), [=] OC_HOST_DEVICE(int64_t) { return count; });
}

void reshape(const Job& job) {
  const Array x = job.input(0);
  const Shape given = job.attribute("shape").integers();
  Shape shape = given;
  int64_t* inferred = nullptr;
  int64_t known = 1;
  for (int64_t& extent : shape) {
    if (extent == -1 && inferred == nullptr) {
      inferred = &extent;
    } else {
      require(extent >= 0 && !__builtin_mul_overflow(known, extent, &known), given,
              " is not a valid shape");
    }
  }
  const bool fits = inferred != nullptr ? known > 0 && x.size() % known == 0 : known == x.size();
  require(fits, "cannot reshape ", x.shape, " to ", given);
  if (inferred != nullptr) *inferred = x.size() / known;
  copy(job.engine, job.result(shape), x);
}

void squeeze(const Job& job) {
  const Array x = job.input(0);
  const Shape axes = job.attribute("axes").integers();
  std::vector<bool> listed(std::max(x.rank(), 1), axes.empty());
  for (const int64_t axis : axes) listed[resolve_axis(axis, x.rank())] = true;
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!listed[axis] || x.shape[axis] != 1) shape.push_back(x.shape[axis]);
  }
  copy(job.engine, job.result(shape), x);
}

// For any op that keeps its elements in row-major order.
void reshape_backward(const Job& job) { copy(job.engine, job.gradient(0), job.cotangent()); }

Axes permutation(const Job& job) {
  const Shape perm = job.attribute("perm").integers();
  const int rank = job.call.input(0).rank();
  require(static_cast<int>(perm.size()) == rank, "perm ", perm, " does not suit rank ", rank);
  return resolve_axes(perm, rank);
}

void transpose(const Job& job) {
  const Array view = job.input(0).permuted(permutation(job));
  copy(job.engine, job.result(view.shape), view);
}

void transpose_backward(const Job& job) {
  copy(job.engine, job.gradient(0).permuted(permutation(job)), job.cotangent());
}

void concat(const Job& job) {
  Shape shape = job.input(0).shape;
  require(!shape.empty(), "cannot concatenate 0-D tensors");
  const int axis = axis_of(job.call);
  for (size_t i = 1; i < job.call.input_count(); ++i) {
    const Shape part = job.data_input(i).shape;
    Shape expected = shape;
    if (part.size() == shape.size()) expected[axis] = part[axis];
    require(part == expected, "shapes ", job.call.input(0).shape(), " and ", part,
            " differ beyond axis ", axis);
    shape[axis] += part[axis];
  }
  const Array result = job.result(shape);
  int64_t first = 0;
  for (size_t i = 0; i < job.call.input_count(); ++i) {
    const Array part = job.input(i);
    copy(job.engine, result.sliced(axis, first, part.shape[axis]), part);
    first += part.shape[axis];
  }
}

void concat_backward(const Job& job) {
  const Array g = job.cotangent();
  const int axis = axis_of(job.call);
  int64_t first = 0;
  for (size_t i = 0; i < job.call.input_count(); ++i) {
    const int64_t extent = job.call.input(i).shape()[axis];
    if (job.call.wanted(i)) copy(job.engine, job.gradient(i), g.sliced(axis, first, extent));
    first += extent;
  }
}

constexpr uint32_t kMoves = kMovesData | kGradientMovesData | kExact;

const Definitions definitions{
    {"size", kEveryDType, kMoves, size, nullptr},
    {"reshape", kEveryDType, kMoves, reshape, reshape_backward},
    {"squeeze", kEveryDType, kMoves, squeeze, reshape_backward},
    {"transpose", kEveryDType, kMoves, transpose, transpose_backward},
    {"concat", kEveryDType, kMoves, concat, concat_backward},
};

}  // namespace
}  // namespace opconform::kernels
