// Loops that use AVX2 where the processor has it. They give the same bits either way.
#pragma once

namespace opconform::kernels {

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(const Loop loop) {
  loop.template operator()<32>();
}
#endif

// Calls `loop` with the bytes in a vector as its template argument.
template <class Loop>
void with_widest_vectors(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return run_with_avx2(loop);
#endif
  loop.template operator()<16>();
}

}  // namespace opconform::kernels
