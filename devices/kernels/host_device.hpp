// What code needs in order to compile both for the host and for a GPU.
#pragma once

#include <cstring>

#ifdef __CUDACC__
#define OC_HOST_DEVICE __host__ __device__
#else
#define OC_HOST_DEVICE
#endif

#define OC_ALWAYS_INLINE inline __attribute__((always_inline))
#define OC_OUT_OF_LINE __attribute__((noinline))

// For code that the host's loops need inlined, but that is too large to copy into each GPU kernel.
#ifdef __CUDACC__
#define OC_INLINE_ON_HOST OC_OUT_OF_LINE
#else
#define OC_INLINE_ON_HOST OC_ALWAYS_INLINE
#endif

namespace opconform::kernels {

// std::bit_cast, which device code cannot call.
template <class To, class From>
OC_HOST_DEVICE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace opconform::kernels
