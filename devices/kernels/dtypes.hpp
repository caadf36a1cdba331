// Sets of dtypes, and the three types that kernels compute in.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <opconform/dtype.hpp>
#include <string>

namespace opconform::kernels {

struct DTypes {
  uint32_t members = 0;  // A bit per entry of kDTypes.

  constexpr DTypes() = default;
  constexpr DTypes(std::initializer_list<oc_dtype> dtypes) {
    for (const oc_dtype dtype : dtypes) {
      uint32_t bit = 1;
      for (const NamedDType& entry : kDTypes) {
        if (entry.dtype == dtype) members |= bit;
        bit <<= 1;
      }
    }
  }

  friend constexpr DTypes operator|(DTypes a, DTypes b) { return of(a.members | b.members); }
  friend constexpr DTypes operator&(DTypes a, DTypes b) { return of(a.members & b.members); }
  friend constexpr DTypes operator-(DTypes a, DTypes b) { return of(a.members & ~b.members); }
  constexpr bool empty() const { return members == 0; }
  constexpr bool contains(oc_dtype dtype) const { return !(*this & DTypes{dtype}).empty(); }

  std::string names(char separator = ' ') const {
    std::string list;
    for (const NamedDType& entry : kDTypes) {
      if (!contains(entry.dtype)) continue;
      if (!list.empty()) list += separator;
      list += entry.name;
    }
    return list;
  }

 private:
  static constexpr DTypes of(uint32_t members) {
    DTypes set;
    set.members = members;
    return set;
  }
};

inline constexpr DTypes kHalves{OC_FLOAT16, OC_BFLOAT16};
inline constexpr DTypes kFloats = kHalves | DTypes{OC_FLOAT32, OC_FLOAT64};
inline constexpr DTypes kFloat8s{OC_FLOAT8_E4M3FN, OC_FLOAT8_E5M2};
inline constexpr DTypes kIntegers{OC_INT8, OC_UINT8, OC_INT16, OC_INT32, OC_INT64};
inline constexpr DTypes kNumbers = kFloats | kIntegers;
inline constexpr DTypes kNumbersAndBool = kNumbers | DTypes{OC_BOOL};
inline constexpr DTypes kEveryDType = kNumbersAndBool | kFloat8s;

// An element's bit pattern, for ops that move data without looking at it.
using Bits = uint64_t;

// float32 for it and narrower floats, float64 for itself, int64 for integers and bool.
constexpr oc_dtype compute_dtype(oc_dtype dtype) {
  if (dtype == OC_FLOAT64) return OC_FLOAT64;
  const oc_dtype code = OC_DTYPE_CODE(dtype);
  const bool integral =
      dtype == OC_BOOL || code == OC_DTYPE_CODE(OC_INT8) || code == OC_DTYPE_CODE(OC_UINT8);
  return integral ? OC_INT64 : OC_FLOAT32;
}

// Calls `action` with a zero of the dtype's compute type.
template <class Action>
void with_compute_type(oc_dtype dtype, Action action) {
  if (compute_dtype(dtype) == OC_FLOAT32) return action(float{});
  if (compute_dtype(dtype) == OC_FLOAT64) return action(double{});
  return action(int64_t{});
}

}  // namespace opconform::kernels
