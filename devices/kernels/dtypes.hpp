// Sets of dtypes, and the three types that kernels compute in.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <opconform/dtype.hpp>
#include <string>

#include "devices/kernels/dtype_table.hpp"

namespace opconform::kernels {

struct DTypes {
  static_assert(std::size(kDTypes) <= 32);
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

  std::string names(char separator = ' ') const;

 private:
  static constexpr DTypes of(uint32_t members) {
    DTypes set;
    set.members = members;
    return set;
  }
};

template <class... Rows>
constexpr DTypes dtypes_of_kind(DTypeKind kind, DTypeRows<Rows...>) {
  return ((Rows::kKind == kind ? DTypes{Rows::kDType} : DTypes{}) | ...);
}

inline constexpr DTypes kHalves = dtypes_of_kind(DTypeKind::kHalf, DTypeTable{});
inline constexpr DTypes kFloats = kHalves | dtypes_of_kind(DTypeKind::kFloat, DTypeTable{});
inline constexpr DTypes kFloat8s{OC_FLOAT8_E4M3FN, OC_FLOAT8_E5M2};
inline constexpr DTypes kIntegers = dtypes_of_kind(DTypeKind::kInteger, DTypeTable{});
inline constexpr DTypes kNumbers = kFloats | kIntegers;
inline constexpr DTypes kNumbersAndBool = kNumbers | DTypes{OC_BOOL};
inline constexpr DTypes kCommonDTypes = kNumbersAndBool | kFloat8s;

// Only some ops have the following.
inline constexpr DTypes kWideUnsigned = dtypes_of_kind(DTypeKind::kWideUnsigned, DTypeTable{});
inline constexpr DTypes kNibbles{OC_INT4, OC_UINT4};
// The elements of block formats, other than int8.
inline constexpr DTypes kSmallFloats =
    kFloat8s | DTypes{OC_FLOAT8_E4M3FNUZ, OC_FLOAT8_E5M2FNUZ, OC_FLOAT6_E2M3FN, OC_FLOAT6_E3M2FN,
                      OC_FLOAT4_E2M1FN};
inline constexpr DTypes kUnpackedDTypes =
    kCommonDTypes | kWideUnsigned |
    DTypes{OC_FLOAT8_E4M3FNUZ, OC_FLOAT8_E5M2FNUZ, OC_FLOAT8_E8M0FNU};
inline constexpr DTypes kRealDTypes = kUnpackedDTypes | kSmallFloats | kNibbles;
inline constexpr DTypes kComplex{OC_COMPLEX64, OC_COMPLEX128};
// All that the kernels know.
inline constexpr DTypes kKnownDTypes = kRealDTypes | kComplex;

// float32 for itself and narrower floats, float64 for itself, and int64 for integers and bool.
oc_dtype compute_dtype(oc_dtype dtype);

// Both ends are included.
struct IntegerRange {
  int64_t lowest, highest;
};

// `dtype` is one of kIntegers.
IntegerRange integer_range(oc_dtype dtype);

// Calls `action` with a zero of the dtype's compute type.
template <class Action>
void with_compute_type(oc_dtype dtype, Action action) {
  if (compute_dtype(dtype) == OC_FLOAT32) return action(float{});
  if (compute_dtype(dtype) == OC_FLOAT64) return action(double{});
  return action(int64_t{});
}

}  // namespace opconform::kernels
