#include "reference/numbers/vector_functions.hpp"

#if defined(OPCONFORM_WITH_SLEEF) && defined(__x86_64__)
#include <immintrin.h>

#include <array>

#include "reference/numbers/vectorised.hpp"

// Each function, and the accuracy of the version to use: u35 is 3.5 ULP. The quicker versions of
// the hyperbolic functions have too short a domain.
// clang-format off
#define OPCONFORM_VECTOR_FUNCTIONS(X)                                                \
  X(sin, u35) X(cos, u35) X(tan, u35) X(asin, u35) X(acos, u35) X(atan, u35)         \
  X(sinh, u10) X(cosh, u10) X(tanh, u10) X(asinh, u10) X(acosh, u10) X(atanh, u10)   \
  X(exp, u10) X(exp2, u10) X(expm1, u10)                                             \
  X(log, u35) X(log2, u35) X(log10, u10) X(log1p, u10) X(erf, u10)
// clang-format on

// SLEEF's header declares these only in a file that is compiled for their instructions throughout.
#define OPCONFORM_DECLARE(name, accuracy)                                              \
  [[gnu::target("avx2,fma")]] __m256d Sleef_finz_##name##d4_##accuracy##avx2(__m256d); \
  [[gnu::target("avx512f")]] __m512d Sleef_finz_##name##d8_##accuracy##avx512f(__m512d);
extern "C" {
OPCONFORM_VECTOR_FUNCTIONS(OPCONFORM_DECLARE)
}

namespace opconform {
namespace {

template <auto kFunction>
[[gnu::target("avx2,fma")]] void apply_with_avx2(std::span<double> x) {
  for (size_t i = 0; i < x.size(); i += 4)
    _mm256_storeu_pd(&x[i], kFunction(_mm256_loadu_pd(&x[i])));
}

template <auto kFunction>
[[gnu::target("avx512f")]] void apply_with_avx512(std::span<double> x) {
  for (size_t i = 0; i < x.size(); i += 8)
    _mm512_storeu_pd(&x[i], kFunction(_mm512_loadu_pd(&x[i])));
}

struct VectorVersions {
  std::string_view name;
  VectorFunction avx2;
  VectorFunction avx512;
};

#define OPCONFORM_LIST(name, accuracy)                             \
  {#name, apply_with_avx2<Sleef_finz_##name##d4_##accuracy##avx2>, \
   apply_with_avx512<Sleef_finz_##name##d8_##accuracy##avx512f>},
constexpr auto kVectorVersions =
    std::to_array<VectorVersions>({OPCONFORM_VECTOR_FUNCTIONS(OPCONFORM_LIST)});

}  // namespace

VectorFunction vector_function(std::string_view name) {
  for (const VectorVersions& versions : kVectorVersions) {
    if (versions.name == name && vectors_in_use != Vectors::baseline)
      return vectors_in_use == Vectors::avx512 ? versions.avx512 : versions.avx2;
  }
  return nullptr;
}

}  // namespace opconform
#else
opconform::VectorFunction opconform::vector_function(std::string_view) { return nullptr; }
#endif
