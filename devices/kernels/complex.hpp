// Complex tensors. An engine knows only real arrays, so an op sees a complex tensor as two planes:
// strided views of its real and of its imaginary components.
#pragma once

#include <initializer_list>
#include <string_view>

#include "devices/kernels/array.hpp"
#include "devices/kernels/dtypes.hpp"

namespace opconform::kernels {

class Job;

// What the components of kComplex are.
inline constexpr DTypes kComponents{OC_FLOAT32, OC_FLOAT64};

// The dtype itself, unless it is complex.
constexpr oc_dtype component_dtype(oc_dtype dtype) {
  return kComplex.contains(dtype) ? OC_DTYPE(2, 4 * OC_DTYPE_BYTES(dtype)) : dtype;
}

// For float32 or float64.
constexpr oc_dtype complex_dtype(oc_dtype component) {
  return component == OC_FLOAT64 ? OC_COMPLEX128 : OC_COMPLEX64;
}

// Component 0 is the real one. An array that is not complex is returned as it is.
Array plane_of(Array array, int component);

// The imaginary components that go with a view of real ones.
Array imaginary_beside(Array real);

// The complex kernels of an op of real numbers. Without any, the op's own run on each plane in
// turn.
struct ComplexKernels {
  const char* op;
  void (*forward)(const Job&) = nullptr;
  void (*backward)(const Job&) = nullptr;
};

// Define a static object of this type to let ops take complex tensors.
struct ComplexDefinitions {
  ComplexDefinitions(std::initializer_list<ComplexKernels> kernels);
};

// Null if the op has none.
const ComplexKernels* complex_kernels_of(std::string_view op);

}  // namespace opconform::kernels
