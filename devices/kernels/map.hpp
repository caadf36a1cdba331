// map(engine, result, value_at) sets the result's element at each row-major position i to
// value_at(i), in any order and perhaps later. `value_at` is an OC_HOST_DEVICE lambda that captures
// by value and returns the result's compute type or Bits. `zipped` and `by_rows` make faster ones.
//
// Its body becomes a loop or a GPU kernel, so files that include this are compiled once for the
// devices that run on the host and once more, by nvcc, for the cuda device.
#pragma once

#include "devices/kernels/by_rows.hpp"
#include "devices/kernels/zipped.hpp"

#ifdef __CUDACC__
#include "devices/cuda/map.cuh"
#else
#include "devices/kernels/host/map.hpp"
#endif
