#include "devices/kernels/complex.hpp"

#include <map>

namespace opconform::kernels {
namespace {

std::map<std::string_view, ComplexKernels>& complex_registry() {
  static std::map<std::string_view, ComplexKernels> kernels;
  return kernels;
}

}  // namespace

Array plane_of(Array array, int component) {
  if (!kComplex.contains(array.dtype)) return array;
  array.dtype = component_dtype(array.dtype);
  array.offset = 2 * array.offset + component;
  for (int64_t& stride : array.strides) stride *= 2;
  return array;
}

Array imaginary_beside(Array real) {
  ++real.offset;
  return real;
}

ComplexDefinitions::ComplexDefinitions(std::initializer_list<ComplexKernels> kernels) {
  for (const ComplexKernels& one : kernels) complex_registry().emplace(one.op, one);
}

const ComplexKernels* complex_kernels_of(std::string_view op) {
  const auto found = complex_registry().find(op);
  return found == complex_registry().end() ? nullptr : &found->second;
}

}  // namespace opconform::kernels
