// A `value_at` for map in two parts, so that a device can do a row's shared work only once.
#pragma once

#include <cstdint>

#include "devices/kernels/divisor.hpp"
#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

// Gives value_at(row_at(row), column), in rows of `length` positions.
template <class RowAt, class ValueAt>
struct ByRows {
  Divisor length;
  RowAt row_at;
  ValueAt value_at;

  OC_HOST_DEVICE auto operator()(int64_t i) const {
    return value_at(row_at(i / length), i % length);
  }
};

// Both functions are OC_HOST_DEVICE.
template <class RowAt, class ValueAt>
ByRows<RowAt, ValueAt> by_rows(Divisor length, RowAt row_at, ValueAt value_at) {
  return {length, row_at, value_at};
}

}  // namespace opconform::kernels
