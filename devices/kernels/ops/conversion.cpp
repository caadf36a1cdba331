// Casts between any two dtypes, rounding once.
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/dtype_table.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::conversion_ops {
namespace {

void convert_integers(Engine& engine, const Array& target, const Array& source) {
  if ((kIntegers | kWideUnsigned | kNibbles).contains(target.dtype))
    return copy(engine, target, source);
  const Elements<int64_t> x(source);
  const oc_dtype to = target.dtype;
  const bool is_signed = source.dtype != OC_UINT64;
  map(engine, target, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t value = x[i];
    if (to != OC_FLOAT64) return encode(to, round_to_odd(value, is_signed));
    return encode(to, is_signed ? static_cast<double>(value)
                                : static_cast<double>(static_cast<uint64_t>(value)));
  });
}

template <class T>
void convert_floats(Engine& engine, const Array& target, const Array& source) {
  const Elements<T> x(source);
  const oc_dtype to = target.dtype;
  map(engine, target, [=] OC_HOST_DEVICE(int64_t i) { return encode(to, x[i]); });
}

void convert(Engine& engine, const Array& target, const Array& source) {
  // Among these, a copy goes through the engine's own rounding.
  constexpr DTypes kUpToFloat32 = kFloats - DTypes{OC_FLOAT64};
  if (target.dtype == source.dtype ||
      (kUpToFloat32.contains(target.dtype) && kUpToFloat32.contains(source.dtype))) {
    return copy(engine, target, source);
  }
  if (compute_dtype(source.dtype) == OC_INT64) return convert_integers(engine, target, source);
  if (source.dtype == OC_FLOAT64) return convert_floats<double>(engine, target, source);
  convert_floats<float>(engine, target, source);
}

void cast(const Job& job) {
  const Array x = job.input(0);
  const oc_dtype to = job.attribute("to").dtype();
  require(kRealDTypes.contains(to), "unknown dtype code ", to);
  convert(job.engine, job.result(0, to, x.shape), x);
}

void cast_backward(const Job& job) { convert(job.engine, job.gradient(0), job.cotangent()); }

const Definitions definitions{{"cast", kRealDTypes, kConverts, cast, cast_backward}};

}  // namespace
}  // namespace opconform::kernels::conversion_ops
