// The copies of each slice form a group, whose end is a running sum of the counts.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/groups.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::repeat_interleave_ops {
namespace {

struct Repetition {
  explicit Repetition(const Job& job) : shape{job.input(0).size()} {
    if (!job.attribute("axis").is_null()) {
      shape = job.input(0).shape;
      require(!shape.empty(), "a 0-D tensor has no axis to repeat along");
      axis = axis_of(job.call);
    }
    length = shape[axis];
    inner = element_count({shape.begin() + axis + 1, shape.end()});
    const Array repeats = job.index_input(1);
    require(repeats.rank() <= 1 && (repeats.size() == 1 || repeats.size() == length), "repeats ",
            repeats.shape, " do not suit an extent of ", length);
    ends = job.scratch<int64_t>({length});
    job.engine.scan(Fold::kSum, ends, repeats.broadcast_to({length}), length);
  }

  Shape shape;
  int axis = 0;
  int64_t length, inner;
  Array ends;
};

void repeat_interleave(const Job& job) {
  const Repetition repetition(job);
  const int64_t length = repetition.length;
  const auto last = length == 0 ? 0 : job.engine.read(repetition.ends.sliced(0, length - 1, 1));
  require(last.value_or(0) >= 0, "a count is negative");
  Shape shape = repetition.shape;
  shape[repetition.axis] = last.value_or(OC_DYNAMIC);
  const Array result = job.result(shape);
  if (!last) return;
  const Groups copies = Groups::up_to(repetition.ends, *last);
  const Divisor total(*last);
  const Divisor inner(repetition.inner);
  const Elements<Bits> x(job.input(0));
  const auto start_of = [=] OC_HOST_DEVICE(int64_t slice) {
    return (slice / total * length + copies.group_of(slice % total)) * inner;
  };
  const auto value_at = [=] OC_HOST_DEVICE(int64_t start, int64_t i) { return x[start + i]; };
  map(job.engine, result, by_rows(inner, start_of, value_at));
}

template <class T>
void add_copies(const Job& job, const Repetition& repetition) {
  const Elements<T> g(job.cotangent());
  const int64_t total = job.cotangent().shape[repetition.axis];
  const Groups copies = Groups::up_to(repetition.ends, total);
  const Divisor length(repetition.length);
  const Divisor inner(repetition.inner);
  map(job.engine, job.gradient(0), [=] OC_HOST_DEVICE(int64_t i) -> T {
    const int64_t slice = i / inner;
    T sum = 0;
    for (int64_t j = copies.first(slice % length), end = copies.end(slice % length); j < end; ++j)
      sum += g[(slice / length * total + j) * inner + i % inner];
    return sum;
  });
}

void repeat_interleave_backward(const Job& job) {
  const Repetition repetition(job);
  if (job.call.dtype() == OC_FLOAT64) return add_copies<double>(job, repetition);
  add_copies<float>(job, repetition);
}

const Definitions definitions{
    {"repeat_interleave", kCommonDTypes, kDataDependentShape | kMovesData | kExact,
     repeat_interleave, repeat_interleave_backward},
};

}  // namespace
}  // namespace opconform::kernels::repeat_interleave_ops
