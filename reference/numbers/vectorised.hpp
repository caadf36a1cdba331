#pragma once

namespace opconform {

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(const Loop loop) {
  return loop();
}
#endif

/// Runs `loop` as compiled for the widest vectors that this processor has. It computes the same
/// bits either way. Its captures should be copies, which no store in the loop can alias.
template <class Loop>
[[gnu::flatten]] auto vectorised(const Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return run_with_avx2(loop);
#endif
  return loop();
}

}  // namespace opconform
