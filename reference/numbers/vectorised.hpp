#pragma once

namespace opconform {

enum class Vectors { baseline, avx2, avx512 };

Vectors widest_vectors();

/// The widest vectors that this processor has. Tests narrow it, to compare each kind with the plain
/// code.
inline Vectors vectors_in_use = widest_vectors();

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] auto run_with_avx2(const Loop loop) {
  return loop();
}

template <class Loop>
[[gnu::target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl"), gnu::flatten]] auto run_with_avx512(
    const Loop loop) {
  return loop();
}
#endif

/// Runs `loop` as compiled for the vectors in use. It computes the same bits with any. Its
/// captures should be copies, which no store in the loop can alias.
template <class Loop>
[[gnu::flatten]] auto vectorised(const Loop loop) {
#ifdef __x86_64__
  if (vectors_in_use == Vectors::avx512) return run_with_avx512(loop);
  if (vectors_in_use == Vectors::avx2) return run_with_avx2(loop);
#endif
  return loop();
}

}  // namespace opconform
