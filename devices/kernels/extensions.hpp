// An extension is an op with a name such as "attention.window". Most share their base's kernel,
// which asks here what the call adds.
#pragma once

#include <optional>
#include <string_view>

#include "devices/kernels/catalogue.hpp"

namespace opconform::kernels {

inline bool is_extension(const Op& op) {
  return std::string_view(op.name).find('.') != std::string_view::npos;
}

// Whether the call is of the extension with this suffix, such as ".sinks".
inline bool has_extension(const Call& call, std::string_view suffix) {
  return call.op().ends_with(suffix);
}

// Nothing if the op has no such attribute, or it is null.
inline std::optional<Attribute> added_attribute(const Call& call, const char* name) {
  const oc_attribute* found = oc_find_attribute(&call.raw(), name);
  if (found == nullptr || found->kind == OC_ATTRIBUTE_NULL) return std::nullopt;
  return Attribute(*found);
}

// The dtypes that the ".wide" extensions of sums take, and the one that they give for the call's.
inline constexpr DTypes kWidened = kHalves | DTypes{OC_BOOL, OC_INT8, OC_UINT8, OC_INT16, OC_INT32};
inline oc_dtype wide_dtype(const Call& call) { return compute_dtype(call.dtype()); }

inline Op forward_only(Op op) {
  op.backward = nullptr;
  return op;
}

}  // namespace opconform::kernels
