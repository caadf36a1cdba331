// Steps between the ABI's form of a dtype of under 8 bits, and one element a byte.
#pragma once

#include "devices/kernels/engine.hpp"

namespace opconform::kernels {

// `bytes` is a uint8 array that holds the elements end to end.
void unpack(Engine& engine, const Array& elements, const Array& bytes);
void pack(Engine& engine, const Array& bytes, const Array& elements);

}  // namespace opconform::kernels
