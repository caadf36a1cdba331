// The names of dtypes, and the C++ types that hold their elements.
#pragma once

#include <opconform/plugin.h>

#include <cstdint>
#include <type_traits>

namespace opconform {

struct NamedDType {
  oc_dtype dtype;
  const char* name;
};

inline constexpr NamedDType kDTypes[] = {{OC_BOOL, "bool"},
                                         {OC_INT8, "int8"},
                                         {OC_UINT8, "uint8"},
                                         {OC_INT16, "int16"},
                                         {OC_INT32, "int32"},
                                         {OC_INT64, "int64"},
                                         {OC_FLOAT8_E4M3FN, "float8_e4m3fn"},
                                         {OC_FLOAT8_E5M2, "float8_e5m2"},
                                         {OC_FLOAT16, "float16"},
                                         {OC_BFLOAT16, "bfloat16"},
                                         {OC_FLOAT32, "float32"},
                                         {OC_FLOAT64, "float64"},
                                         {OC_UINT16, "uint16"},
                                         {OC_UINT32, "uint32"},
                                         {OC_UINT64, "uint64"},
                                         {OC_INT4, "int4"},
                                         {OC_UINT4, "uint4"},
                                         {OC_FLOAT4_E2M1FN, "float4_e2m1fn"},
                                         {OC_FLOAT6_E2M3FN, "float6_e2m3fn"},
                                         {OC_FLOAT6_E3M2FN, "float6_e3m2fn"},
                                         {OC_FLOAT8_E4M3FNUZ, "float8_e4m3fnuz"},
                                         {OC_FLOAT8_E5M2FNUZ, "float8_e5m2fnuz"},
                                         {OC_FLOAT8_E8M0FNU, "float8_e8m0fnu"},
                                         {OC_COMPLEX64, "complex64"},
                                         {OC_COMPLEX128, "complex128"}};

constexpr const char* dtype_name(oc_dtype dtype) {
  for (const NamedDType& entry : kDTypes) {
    if (entry.dtype == dtype) return entry.name;
  }
  return "unknown";
}

// The dtype of a built-in arithmetic type; 0 for any other type.
template <class T>
constexpr oc_dtype dtype_of() {
  constexpr oc_dtype bits = 8 * sizeof(T);
  if constexpr (std::is_same_v<std::remove_cv_t<T>, bool>) return OC_BOOL;
  if constexpr (std::is_floating_point_v<T>) return OC_DTYPE(2, bits);
  if constexpr (std::is_integral_v<T>) return OC_DTYPE(std::is_signed_v<T> ? 0 : 1, bits);
  return 0;
}

// Whether elements of `dtype` may be accessed as T. An unsigned integer gives the raw bits of any
// dtype of its width, and a class (such as a vendor's half, or std::complex) is trusted if its size
// is right.
template <class T>
constexpr bool can_hold(oc_dtype dtype) {
  if constexpr (std::is_class_v<T> ||
                (std::is_unsigned_v<T> && !std::is_same_v<std::remove_cv_t<T>, bool>)) {
    return 8 * sizeof(T) == OC_DTYPE_BITS(dtype);
  }
  return dtype_of<T>() == dtype;
}

}  // namespace opconform
