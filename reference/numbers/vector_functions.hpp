#pragma once

#include <span>
#include <string_view>

namespace opconform {

/// How many arguments a VectorFunction takes at a time.
inline constexpr size_t kVectorFunctionStep = 8;
/// Its largest error, in ULPs of a double.
inline constexpr double kVectorFunctionUlps = 4;

/// Replaces each argument, which must be a float32, with the function's value in double. The number
/// of arguments is a multiple of kVectorFunctionStep.
using VectorFunction = void (*)(std::span<double>);

/// SLEEF's version of the function, which gives the same bits with any vectors. Null if it has
/// none, or the build has no SLEEF, or the processor has no AVX2.
VectorFunction vector_function(std::string_view name);

}  // namespace opconform
