#include "devices/kernels/ops/selection.hpp"

#include "devices/kernels/map.hpp"

namespace opconform::kernels {
namespace {

template <class T>
void flag_nonzero(Engine& engine, const Array& flags, const Array& array) {
  const Elements<T> x(array);
  map(engine, flags, [=] OC_HOST_DEVICE(int64_t i) -> int64_t { return x[i] != 0 ? 1 : 0; });
}

}  // namespace

Selection::Selection(const Job& job, const Array& flags) : size_(flags.size()) {
  const Array counts = job.scratch<int64_t>({size_});
  job.engine.scan(Fold::kSum, counts, flags, size_);
  counts_ = static_cast<int64_t*>(counts.data());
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
