// The step that computes each element of an array on its own.
#pragma once

#include "devices/kernels/array.hpp"
#include "devices/kernels/by_rows.hpp"
#include "devices/kernels/engine.hpp"
#include "devices/kernels/zipped.hpp"

namespace opconform::kernels {

// Sets the result's element at each row-major position i to value_at(i), in any order and perhaps
// later. `value_at` is an OC_HOST_DEVICE lambda that captures trivially copyable values and returns
// the result's compute type or Bits. `zipped` and `by_rows` make faster ones.
//
// The lambda becomes the body of a loop or of a GPU kernel, so this cannot be a virtual function of
// Engine. Instead, each backend defines this template and compiles the ops with its definition.
template <class ValueAt>
void map(Engine& engine, const Array& result, ValueAt value_at);

}  // namespace opconform::kernels
