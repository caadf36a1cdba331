// The portable ops. Each family's file lists its own.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "devices/kernels/complex.hpp"
#include "devices/kernels/dtypes.hpp"
#include "devices/kernels/job.hpp"

namespace opconform::kernels {

// What devices need to know in order to claim an op and to declare their relaxations.
enum Trait : uint32_t {
  kMovesData = 1,           // Forward does no arithmetic on its data.
  kGradientMovesData = 2,   // Backward does no arithmetic on its data.
  kAccumulates = 4,         // The op is a long sum.
  kMultipliesMatrices = 8,  // Through Engine::multiply.
  kDataDependentShape = 16,
  kWidensBytes = 32,               // int8 and uint8 data may give an int32 result.
  kConverts = 64,                  // The attribute `to` names the result's dtype.
  kExact = 128,                    // Forward results are never rounded.
  kMultipliesIntermediates = 256,  // Its factors have the compute type, whatever the data's.
  kBlockScaled = 1 << 16,          // It has narrow elements with scales, whatever the cell's dtype.
  kMakesComplex = 1 << 17,         // Real data gives a complex result.
};

struct Op {
  using Function = void (*)(const Job&);

  const char* name;
  DTypes dtypes;
  uint32_t traits;
  Function forward;
  Function backward;  // Null if there is no gradient.
  // The inputs that may be wider than the data: float32 with halves, int32 with an int32 result.
  std::vector<const char*> parameters = {};

  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool moves_data(uint32_t direction) const {
    return has(direction == OC_FORWARD ? kMovesData : kGradientMovesData);
  }
  DTypes dtypes_for(uint32_t direction) const {
    const DTypes taken = complex_kernels_of(name) != nullptr ? dtypes | kComplex : dtypes;
    if (direction == OC_FORWARD) return taken;
    return backward != nullptr ? taken & (kFloats | kComplex) : DTypes{};
  }
  // Validates the call, declares its results and gives the engine the steps that compute them.
  void run(Engine& engine, const Call& call) const;
};

// All ops, sorted by name.
const std::vector<Op>& catalogue();
// Throws Invalid if there is none.
const Op& op_named(std::string_view name);

// Define a static object of this type to add ops to the catalogue.
struct Definitions {
  Definitions(std::initializer_list<Op> ops);
};

// `op`, for these dtypes too.
inline Op also_in(DTypes more, Op op) {
  op.dtypes = op.dtypes | more;
  return op;
}

// An op from a struct with the static functions forward<T> and, optionally, backward<T>, where T is
// the compute type. Only the types that kAccepted needs are instantiated.
template <class Definition, const DTypes& kAccepted = kFloats>
Op define(const char* name, uint32_t traits = 0,
          std::initializer_list<const char*> parameters = {}) {
  Op op{name, kAccepted, traits, nullptr, nullptr, parameters};
  op.forward = [](const Job& job) {
    const oc_dtype compute = compute_dtype(component_dtype(job.call.dtype()));
    if (compute == OC_FLOAT32) return Definition::template forward<float>(job);
    if (compute == OC_FLOAT64) return Definition::template forward<double>(job);
    if constexpr (!(kAccepted & kIntegers).empty()) Definition::template forward<int64_t>(job);
  };
  if constexpr (requires(const Job& job) { Definition::template backward<float>(job); }) {
    op.backward = [](const Job& job) {
      if (component_dtype(job.call.dtype()) == OC_FLOAT64)
        return Definition::template backward<double>(job);
      return Definition::template backward<float>(job);
    };
  }
  return op;
}

}  // namespace opconform::kernels
