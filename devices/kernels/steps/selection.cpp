#include "devices/kernels/steps/selection.hpp"

#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels {
namespace {

template <class T>
void flag_nonzero(Engine& engine, const Array& flags, const Array& array) {
  const Elements<T> x(array);
  map(engine, flags,
      zipped([] OC_HOST_DEVICE(T value) -> int64_t { return value != 0 ? 1 : 0; }, x));
}

// A flagged element is one at which the count rises. The end of the array counts as flagged.
int64_t* flagged_positions(const Job& job, const int64_t* counts, int64_t size) {
  auto* positions =
      static_cast<int64_t*>(job.engine.uncounted_scratch(OC_INT64, {size + 1}).data());
  for_each_position(job, size + 1, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t rank = i == 0 ? 0 : counts[i - 1];
    if (i == size || counts[i] > rank) positions[rank] = i;
  });
  return positions;
}

}  // namespace

Selection::Selection(const Job& job, const Array& flags) : size_(flags.size()) {
  const Array counts = job.scratch<int64_t>({size_});
  job.engine.scan(Fold::kSum, counts, flags, size_);
  counts_ = static_cast<int64_t*>(counts.data());
  positions_ = flagged_positions(job, counts_, size_);
}

int64_t Selection::count(const Job& job) const {
  if (size_ == 0) return 0;
  const Array counts = Array::dense(counts_, OC_INT64, {size_});
  return job.engine.read(counts.sliced(0, size_ - 1, 1)).value_or(OC_DYNAMIC);
}

Array nonzero_flags(const Job& job, const Array& array) {
  Array flags = job.scratch<bool>(array.shape);
  with_compute_type(array.dtype,
                    [&](auto zero) { flag_nonzero<decltype(zero)>(job.engine, flags, array); });
  return flags;
}

}  // namespace opconform::kernels
