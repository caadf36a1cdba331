// The container in which nvcc embeds a translation unit's machine code and PTX.
#pragma once

#include <string_view>

namespace opconform::cuda_sim {

// `wrapper` is what nvcc's code passes to the runtime. Empty if it has no uncompressed PTX.
std::string_view embedded_ptx(const void* wrapper);

}  // namespace opconform::cuda_sim
