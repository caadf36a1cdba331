#include "reference/numbers/vectorised.hpp"

namespace opconform {

Vectors widest_vectors() {
#ifdef __x86_64__
  __builtin_cpu_init();  // This runs before main.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Vectors::baseline;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? Vectors::avx512 : Vectors::avx2;
#else
  return Vectors::baseline;
#endif
}

}  // namespace opconform
