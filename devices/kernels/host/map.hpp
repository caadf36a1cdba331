// `map` for devices that compute on the host. Include devices/kernels/map.hpp instead.
#pragma once

#include <cstdint>

#include "devices/kernels/host/engine.hpp"

namespace opconform::kernels {

template <class ValueAt>
void map(Engine& engine, const Array& result, ValueAt value_at) {
  using T = decltype(value_at(int64_t{}));
  static_cast<HostEngine&>(engine).map<T>(result,
                                          [=](int64_t first, int64_t count, T* __restrict block) {
                                            for (int64_t i = 0; i < count; ++i)
                                              block[i] = value_at(first + i);
                                          });
}

}  // namespace opconform::kernels
