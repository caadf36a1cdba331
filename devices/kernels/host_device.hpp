// What code needs in order to compile both for the host and for a GPU.
#pragma once

#include <cstring>

#ifdef __CUDACC__
#define OC_HOST_DEVICE __host__ __device__
#else
#define OC_HOST_DEVICE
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
