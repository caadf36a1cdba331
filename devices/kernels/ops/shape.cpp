// Ops that keep their elements in row-major order, or only look at shapes.
#include <algorithm>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::shape_ops {
namespace {

void size(const Job& job) {
  const int64_t count = job.call.input(0).size();
  map(job.engine, job.result(0, OC_INT64, {}), [=] OC_HOST_DEVICE(int64_t) { return count; });
}

void extents(const Job& job) {
  const Tensor x = job.call.input(0);
  const Array result = job.result(0, OC_INT64, {x.rank()});
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t extent = x.shape()[axis];
    map(job.engine, result.sliced(0, axis, 1), [=] OC_HOST_DEVICE(int64_t) { return extent; });
  }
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

void unsqueeze(const Job& job) {
  const Shape given = job.attribute("axes").integers();
  Array view = job.input(0);
  Axes axes = resolve_axes(given, view.rank() + static_cast<int>(given.size()));
  std::sort(axes.begin(), axes.end());
  for (const int axis : axes) view = view.unsqueezed(axis);
  copy(job.engine, job.result(view.shape), view);
}

void flatten(const Job& job) {
  const Array x = job.input(0).padded_to(1);
  const int first = resolve_axis(job.attribute("start_axis").integer(), x.rank());
  const int last = resolve_axis(job.attribute("end_axis").integer(), x.rank());
  require(first <= last, "axis ", first, " comes after axis ", last);
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis <= first || axis > last) shape.push_back(1);
    shape.back() *= x.shape[axis];
  }
  copy(job.engine, job.result(shape), x);
}

void reshape_backward(const Job& job) { copy(job.engine, job.gradient(0), job.cotangent()); }

const Definitions definitions{
    {"size", kCommonDTypes, kMoves, size, nullptr},
    {"shape", kCommonDTypes, kMoves, extents, nullptr},
    {"reshape", kCommonDTypes, kMoves, reshape, reshape_backward},
    {"flatten", kCommonDTypes, kMoves, flatten, reshape_backward},
    {"squeeze", kCommonDTypes, kMoves, squeeze, reshape_backward},
    {"unsqueeze", kCommonDTypes, kMoves, unsqueeze, reshape_backward},
};

}  // namespace
}  // namespace opconform::kernels::shape_ops
