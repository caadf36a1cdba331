#include "devices/kernels/dtypes.hpp"

#include <limits>
#include <opconform/errors.hpp>
#include <type_traits>

namespace opconform::kernels {
namespace {

template <class... Rows>
constexpr bool are_in_the_sdk(DTypeRows<Rows...>) {
  return (kKnownDTypes.contains(Rows::kDType) && ...);
}

static_assert(are_in_the_sdk(DTypeTable{}), "each row needs an entry in the SDK's kDTypes");

}  // namespace

std::string DTypes::names(char separator) const {
  std::string list;
  for (const NamedDType& entry : kDTypes) {
    if (!contains(entry.dtype)) continue;
    if (!list.empty()) list += separator;
    list += entry.name;
  }
  return list;
}

oc_dtype compute_dtype(oc_dtype dtype) {
  oc_dtype compute = 0;
  with_codec(dtype, [&]<class Codec>(Codec) { compute = dtype_of<typename Codec::Value>(); });
  if (compute == 0) throw Unsupported("unknown dtype code " + std::to_string(dtype));
  return compute;
}

IntegerRange integer_range(oc_dtype dtype) {
  IntegerRange range{};
  with_codec_for<int64_t>(dtype, [&]<class Codec>(Codec) {
    using Limits = std::numeric_limits<typename Codec::Stored>;
    range = {Limits::lowest(), static_cast<int64_t>(Limits::max())};
  });
  return range;
}

}  // namespace opconform::kernels
